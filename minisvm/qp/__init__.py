"""Quadratic programs with bounds and disjoint sums: one problem, a certificate, its solvers.

This folder knows nothing of SVMs, and works when copied alone.
"""

from .api import Result, certify, solve_qp
from .certificate import Certificate, Status
from .progress import ConvergenceWarning, Progress

__all__ = [
    "Certificate",
    "ConvergenceWarning",
    "Progress",
    "Result",
    "Status",
    "certify",
    "solve_qp",
]
