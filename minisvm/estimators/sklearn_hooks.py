"""What scikit-learn asks of an estimator, without depending on it. Nothing here is about SVMs."""

from __future__ import annotations

import inspect
import sys
import warnings
from functools import cache
from typing import Any, cast


class NotFittedError(ValueError, AttributeError):
    """A model was used before `fit`."""


class DataConversionWarning(UserWarning):
    """An input was not in the expected shape, but its meaning was clear."""


def bridged(ours: type) -> Any:
    """Our class, and also scikit-learn's namesake if that is loaded, so that either catches it."""
    theirs = getattr(sys.modules.get("sklearn.exceptions"), ours.__name__, None)
    return ours if theirs is None else both(ours, theirs)


@cache
def both(ours: type, theirs: type) -> type:
    return type(ours.__name__, (ours, theirs), {"__reduce__": lambda self: (ours, self.args)})


def warn(message: str, category: type) -> None:
    """Warn at the first line outside this package."""
    level, frame, package = 2, sys._getframe(1), str(__package__).rpartition(".")[0] + "."
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(package):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, bridged(category), stacklevel=level)


@cache
def defaults(cls: Any) -> dict[str, Any]:
    return {name: p.default for name, p in sorted(inspect.signature(cls).parameters.items())}


class Hooks:
    _estimator_type: str

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in defaults(cast(Any, type(self)))}

    def set_params(self, **params: Any) -> Any:
        if unknown := sorted(set(params) - set(known := self.get_params())):
            raise ValueError(
                f"Invalid parameter {unknown[0]!r} for {type(self).__name__}: use {list(known)}"
            )
        vars(self).update(params)
        return self

    def _clone(self, **changes: Any) -> Any:
        """An unfitted model with the same parameters, but for `changes`."""
        return type(self)(**self.get_params()).set_params(**changes)

    def __repr__(self) -> str:
        usual, params = defaults(cast(Any, type(self))), self.get_params()
        changed = (f"{k}={v!r}" for k, v in params.items() if repr(v) != repr(usual[k]))
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        kind, pairwise = self._estimator_type, self.get_params()["kernel"] == "precomputed"
        return Tags(
            estimator_type=kind,
            target_tags=TargetTags(required=kind != "outlier_detector"),
            classifier_tags=ClassifierTags() if kind == "classifier" else None,
            regressor_tags=RegressorTags() if kind == "regressor" else None,
            input_tags=InputTags(sparse=True, pairwise=pairwise),
        )

    def get_metadata_routing(self) -> Any:
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        for method in ("fit", "score"):
            alias = getattr(self, "_requests", {}).get(method)
            getattr(request, method).add_request(param="sample_weight", alias=alias)
        return request

    def set_fit_request(self, *, sample_weight: Any) -> Any:
        self._requests = {**getattr(self, "_requests", {}), "fit": sample_weight}
        return self

    def set_score_request(self, *, sample_weight: Any) -> Any:
        self._requests = {**getattr(self, "_requests", {}), "score": sample_weight}
        return self

    def __sklearn_clone__(self) -> Any:
        from sklearn.base import clone

        twin = type(self)(**{k: clone(v, safe=False) for k, v in self.get_params().items()})
        vars(twin).update({k: v for k, v in vars(self).items() if k == "_requests"})
        return twin
