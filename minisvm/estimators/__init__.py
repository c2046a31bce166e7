"""The models, with `fit` and `predict`."""

from .classifiers import SVC, NuSVC
from .linear_svc import LinearSVC
from .linear_svr import LinearSVR
from .one_class import OneClassSVM
from .regressors import SVR, NuSVR
from .twin import TwinSVC
from .twin_svr import TwinSVR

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
