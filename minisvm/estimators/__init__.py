"""The models, with `fit` and `predict`."""

from .classifiers import SVC, NuSVC
from .linear import LinearSVC, LinearSVR
from .one_class import OneClassSVM
from .regressors import SVR, NuSVR
from .twin import TwinSVC, TwinSVR

__all__ = [
    "SVC",
    "SVR",
    "LinearSVC",
    "LinearSVR",
    "NuSVC",
    "NuSVR",
    "OneClassSVM",
    "TwinSVC",
    "TwinSVR",
]
