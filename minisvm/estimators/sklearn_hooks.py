"""What scikit-learn asks of an estimator, without depending on it. Nothing here is about SVMs."""

import copy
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


def warn(message: str, category: type = UserWarning) -> None:
    """Warn at the first line outside this package."""
    level, frame, package = 2, sys._getframe(1), str(__package__).rpartition(".")[0] + "."
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(package):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, bridged(category), stacklevel=level)


@cache
def defaults(cls: Any) -> dict[str, Any]:
    parameters = sorted(inspect.signature(cls).parameters.items())
    named = (p for _, p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
    return {p.name: p.default for p in named}


class Hooks:
    task: str  # "classifier", "regressor" or "outlier_detector".

    @property
    def _estimator_type(self) -> str:
        """What scikit-learn asked before it had tags."""
        return self.task

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """If `deep`, also the parameters of a kernel that has its own, as `kernel__name`."""
        params = {name: getattr(self, name) for name in defaults(cast(Any, type(self)))}
        for name, value in list(params.items()):
            if deep and hasattr(value, "get_params") and not isinstance(value, type):
                params.update({f"{name}__{k}": v for k, v in value.get_params().items()})
        return params

    def set_params(self, **params: Any) -> Any:
        known = self.get_params(deep=False)
        for key in sorted(params, key=lambda key: "__" in key):  # A new kernel, then its own.
            name, _, inner = key.partition("__")
            if name not in known or (inner and not hasattr(getattr(self, name), "set_params")):
                model = type(self).__name__
                raise ValueError(f"Invalid parameter {key!r} for {model}: use {list(known)}")
            value = params[key]
            if inner:  # On a copy, since a fitted model or a clone may hold the same kernel.
                value = copy.deepcopy(getattr(self, name))
                value.set_params(**{inner: params[key]})
            setattr(self, name, value)
        return self

    def clone(self, **changes: Any) -> Any:
        """An unfitted model with the same parameters, but for `changes`."""
        return type(self)(**self.get_params(deep=False)).set_params(**changes)

    def __repr__(self) -> str:
        usual = defaults(cast(Any, type(self)))
        params = self.get_params(deep=False)
        changed = (f"{k}={v!r}" for k, v in params.items() if repr(v) != repr(usual[k]))
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        kind = self.task
        pairwise = getattr(self, "kernel", None) == "precomputed"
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

        twin = type(self)(**{k: clone(v, safe=False) for k, v in self.get_params(False).items()})
        vars(twin).update({k: v for k, v in vars(self).items() if k == "_requests"})
        return twin
