"""Measures the product through the interfaces that users call. docs/performance.md holds the figures."""
