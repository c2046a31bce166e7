"""The six models, with `fit` and `predict`."""

from .classifiers import SVC, NuSVC
from .one_class import OneClassSVM
from .regressors import SVR, NuSVR
from .twin import TwinSVC

__all__ = ["SVC", "SVR", "NuSVC", "NuSVR", "OneClassSVM", "TwinSVC"]
