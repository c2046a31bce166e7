"""The reference's answers on large or ill-scaled data: sparse rows, tuned solvers, threads, guards.

It builds on the reference, which knows nothing of it. No solver here decides that a point is
optimal: the reference's KKT conditions do, on a fresh gradient.
"""
