"""The learners, a file each."""
