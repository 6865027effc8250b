"""Times and checks Python kernels for kbench."""
