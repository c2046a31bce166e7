"""What every model shares: a fitted record, the attributes that show it, and the way to predict."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

import numpy as np

from ..engine.rows import as_rows
from .checks import RULES, Rule, check_columns, check_params, column_names, in_time_unit, time_unit
from .fitted import Finish, Fitted
from .pairs import planes_of
from .sklearn_hooks import Hooks, NotFittedError, bridged

Self = TypeVar("Self", bound="Estimator")
ESTIMATORS: dict[str, type[Estimator]] = {}  # Every subclass by name, which is what a file keeps.


class NotFitted:
    """Stands in the class for `fitted_`, until `fit` or `load` gives a model its own."""

    def __get__(self, model: Estimator | None, owner: type) -> Any:
        if model is None:
            return self
        raise bridged(NotFittedError)(f"This {owner.__name__} is not fitted yet: call fit first")


def shown(name: str) -> Any:
    """An attribute that is this field of the record, and is absent where the field is None."""

    def get(model: Estimator) -> Any:
        value = getattr(model.fitted_, name)
        if value is None:
            raise AttributeError(f"this {type(model).__name__} has no {name}_")
        return value.item() if isinstance(value, np.ndarray) and not value.ndim else value

    return property(get)


class Estimator(Hooks, ABC):
    rules: ClassVar[dict[str, Rule]] = RULES  # What each parameter must be.

    def __init_subclass__(cls) -> None:
        taken = ESTIMATORS.get(cls.__name__)
        if taken is None or not taken.__module__.startswith(f"{__package__}."):
            ESTIMATORS[cls.__name__] = cls

    @abstractmethod
    def fit(self: Self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Set `fitted_`, as the last step, so that a failure leaves the earlier model whole."""

    def check_params(self) -> None:
        values = {name: getattr(self, name) for name in self.rules if hasattr(self, name)}
        check_params(values, self.rules)

    def evaluate(self, X: Any, finish: Finish) -> np.ndarray:
        """`finish` applied to the outputs f(x), which have one column a machine."""
        fitted = self.fitted_
        names = column_names(X)
        if fitted.time_unit and time_unit(X):
            X = in_time_unit(np.asarray(X), fitted.time_unit)
        X = as_rows(X, keep_sparse=callable(fitted.kernel.kind))
        check_columns(type(self).__name__, fitted, names, X.shape[1])
        return fitted.decision(X, finish)

    fitted_: Fitted = NotFitted()  # type: ignore[assignment]
    support_ = shown("support")
    n_support_ = shown("n_support")
    support_vectors_ = shown("support_vectors")
    dual_coef_ = shown("dual_coef")
    n_iter_ = shown("n_iter")
    shape_fit_ = shown("shape")

    @property
    def certificates_(self) -> list[Any]:
        return list(self.fitted_.certificates)

    @property
    def fit_status_(self) -> int:
        return int(not all(certificate.converged for certificate in self.fitted_.certificates))

    @property
    def gamma_(self) -> float:
        """The number that `gamma` came to; 0 for a kernel that has none."""
        return self.fitted_.kernel.gamma

    @property
    def n_features_in_(self) -> int:
        return self.fitted_.shape[1]

    @property
    def feature_names_in_(self) -> np.ndarray:
        if not self.fitted_.feature_names:
            raise AttributeError("feature_names_in_ needs training columns that have names")
        return np.array(self.fitted_.feature_names, object)

    @shown("layout").setter
    def layout_(self, layout: dict[str, Any]) -> None:
        """How the training file was read, if there was one."""
        self.fitted_ = replace(self.fitted_, layout=layout)

    @property
    def coef_(self) -> np.ndarray:
        """w, one row a machine, for the user's own columns: f = X @ coef_.T + intercept_."""
        fitted = self.fitted_
        if fitted.kernel.kind != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        columns, planes = fitted.features.columns, fitted.planes
        if planes is None:
            columns, planes = planes_of(fitted.support_vectors, fitted.dual_coef, fitted.n_support)
        coef = np.zeros((len(planes), fitted.shape[1]))
        coef[:, slice(planes.shape[1]) if columns is None else columns] = planes
        if fitted.scaling is not None:
            coef[:, fitted.scaling.columns] *= fitted.scaling.factor
        coef.flags.writeable = False
        return coef

    @property
    def intercept_(self) -> np.ndarray:
        """b. The record's is for features that may have been shifted."""
        fitted, scaling = self.fitted_, self.fitted_.scaling
        b = fitted.intercept
        if fitted.features.centre is not None:
            b = b - fitted.planes @ fitted.features.centre
        if fitted.kernel.kind == "linear" and scaling is not None and scaling.middle is not None:
            b = b - self.coef_[:, scaling.columns] @ scaling.middle
        return b
