"""Solvers of the reference's type, each quick on one kind of problem. `plans.py` chooses."""
