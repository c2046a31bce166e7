"""Support vector machines in pure NumPy: readable, certified optimal, and fast."""

from .estimators import SVC, SVR, NuSVC, NuSVR, OneClassSVM, TwinSVC
from .estimators.sklearn_hooks import NotFittedError
from .qp import ConvergenceWarning, certify, solve_qp
from .selection import cross_validate, grid_search

__version__ = "0.1.0"
__all__ = [
    "SVC",
    "SVR",
    "ConvergenceWarning",
    "NotFittedError",
    "NuSVC",
    "NuSVR",
    "OneClassSVM",
    "TwinSVC",
    "certify",
    "cross_validate",
    "grid_search",
    "solve_qp",
]
