"""One file a model. Its `dual` poses the QP, and its `machine` reads the model off the solution."""

from . import c_svc, nu_svc, one_class, regression, twin

__all__ = ["c_svc", "nu_svc", "one_class", "regression", "twin"]
