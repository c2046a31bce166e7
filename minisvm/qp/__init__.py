"""Quadratic programs: one problem, a certificate, and the textbook's solvers.

This folder knows nothing of SVMs, and works when copied alone.
"""

from .api import Result, certify, solve_qp
from .certificate import Certificate, Status
from .solve import ConvergenceWarning

__all__ = ["Certificate", "ConvergenceWarning", "Result", "Status", "certify", "solve_qp"]
