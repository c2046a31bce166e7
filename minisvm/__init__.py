"""Support vector machines in pure NumPy: readable, certified optimal, and fast."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .estimators.classifiers import SVC, NuSVC
from .estimators.linear import LinearSVC, LinearSVR
from .estimators.one_class import OneClassSVM
from .estimators.regressors import SVR, NuSVR
from .estimators.sklearn_hooks import NotFittedError
from .estimators.twin import TwinSVC, TwinSVR
from .qp import ConvergenceWarning

if TYPE_CHECKING:
    from . import textbook
    from .engine.api import certify, solve_qp
    from .exporters import export
    from .formats.data import read_data
    from .formats.model_file import load, save
    from .selection import cross_validate, grid_search, tune

__version__ = "0.3.0"
__all__ = [
    "SVC",
    "SVR",
    "ConvergenceWarning",
    "LinearSVC",
    "LinearSVR",
    "NotFittedError",
    "NuSVC",
    "NuSVR",
    "OneClassSVM",
    "TwinSVC",
    "TwinSVR",
    "certify",
    "cross_validate",
    "export",
    "grid_search",
    "load",
    "read_data",
    "save",
    "solve_qp",
    "textbook",
    "tune",
]

# These load on first use, which keeps `import minisvm` nearly as quick as `import numpy`.
_ON_USE = {
    "textbook": ".textbook",
    "solve_qp": ".engine.api",
    "certify": ".engine.api",
    "read_data": ".formats.data",
    "load": ".formats.model_file",
    "save": ".formats.model_file",
    "export": ".exporters",
    "cross_validate": ".selection",
    "grid_search": ".selection",
    "tune": ".selection",
    "plot": ".plot",
}


def __getattr__(name: str) -> Any:
    if name not in _ON_USE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = import_module(_ON_USE[name], __name__)
    return module if name in ("plot", "textbook") else getattr(module, name)
