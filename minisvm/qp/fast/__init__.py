"""Faster ways to the same answer. Delete this folder, and `solve` uses the reference solvers.

Nothing here decides that a point is optimal: the certificate does, on a fresh gradient.
"""

from .plans import SOLVERS, planner
from .threads import own_threads

__all__ = ["SOLVERS", "own_threads", "planner"]
