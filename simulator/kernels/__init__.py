"""The numba kernels. All are serial, allocate nothing and release the GIL."""
