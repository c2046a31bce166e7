"""The models, with `fit` and `predict`."""

from .classifiers import SVC, NuSVC
from .one_class import OneClassSVM
from .regressors import SVR, NuSVR
from .twin import TwinSVC
from .twin_svr import TwinSVR

__all__ = ["SVC", "SVR", "NuSVC", "NuSVR", "OneClassSVM", "TwinSVC", "TwinSVR"]
