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
__all__ = ["SVC", "SVR", "NuSVC", "NuSVR", "OneClassSVM"]
__all__ += ["LinearSVC", "LinearSVR", "TwinSVC", "TwinSVR"]
__all__ += ["certify", "solve_qp", "textbook"]
__all__ += ["cross_validate", "grid_search", "tune"]
__all__ += ["export", "load", "read_data", "save"]
__all__ += ["ConvergenceWarning", "NotFittedError"]

# These load on first use, which keeps `import minisvm` nearly as quick as `import numpy`.
_ON_USE = {
    ".engine.api": ("solve_qp", "certify"),
    ".formats.data": ("read_data",),
    ".formats.model_file": ("load", "save"),
    ".exporters": ("export",),
    ".selection": ("cross_validate", "grid_search", "tune"),
}


def __getattr__(name: str) -> Any:
    if name in ("plot", "textbook"):
        return import_module(f".{name}", __name__)
    for module, names in _ON_USE.items():
        if name in names:
            return getattr(import_module(module, __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
