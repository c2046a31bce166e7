"""Between a formulation's dual and its machine: the solve, with its guards against rounding."""
