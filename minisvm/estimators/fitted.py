"""All that a fitted model knows. `fit` and `load` make it; attributes, files and plots read it."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from ..kernels.functions import Kernel
from ..kernels.sparse import Rows
from ..qp.certificate import Certificate
from ..qp.lazy import lazy
from .decision import Decision, decision_of
from .features import Features
from .scaling import Scaling


@dataclass(frozen=True, eq=False)
class Fitted:
    """A model is one or more machines. After `scaling`, the output of each is

        f(x) = sum(dual_coef K(support vector, x)) + intercept,

    or, if the model has `planes`,  f(x) = planes . features(x) + intercept.
    """

    kernel: Kernel
    shape: tuple[int, int]  # Of the training data.
    support: np.ndarray  # Row numbers, by class and then in the user's order.
    n_support: np.ndarray
    support_vectors: Rows
    dual_coef: np.ndarray  # In LIBSVM's layout, which `pairs.places` describes.
    intercept: np.ndarray
    certificates: tuple[Certificate, ...] = ()
    n_iter: np.ndarray = field(default_factory=lambda: np.zeros((), np.int32))
    scaling: Scaling | None = None
    planes: np.ndarray | None = None
    features: Features = field(default_factory=Features)
    plain: bool = False  # Whether the reference code alone fitted it, and so predicts with it.

    # Classifiers only.
    classes: np.ndarray | None = None
    class_weight: np.ndarray | None = None
    voting: str = "sign"  # See `pairs.pair_values`; or "rest", for a machine a class, not a pair.
    prob_a: np.ndarray | None = None  # Each pair's Platt curve; empty without probabilities.
    prob_b: np.ndarray | None = None
    costs: np.ndarray | None = None  # What `predict` multiplies the probabilities by.

    margin: np.ndarray | None = None  # 1 / |w| for each machine.
    epsilon: np.ndarray | None = None  # The half-width of the tube, if the fit found it.
    multipliers: np.ndarray | None = None  # Of every training row, if `dual_coef` is not those.

    feature_names: tuple[str, ...] = ()
    any_width: bool = False  # As in LIBSVM's files, where an absent feature is 0.
    layout: dict[str, Any] | None = None  # How the training file was read. It is plain JSON.

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    @property
    def is_reduced(self) -> bool:
        """Whether a classic model has `max_basis`. Then `dual_coef` has a row for each machine."""
        return bool(self.certificates) and self.certificates[0].basis is not None

    @property
    def has_basis(self) -> bool:
        """Whether `support` is a basis that was chosen, as a Twin model's is with a kernel too."""
        twin = self.multipliers is not None or (self.voting == "value" and self.planes is None)
        return twin or self.is_reduced

    @lazy
    def decision(self) -> Decision:
        """The outputs, prepared once so that a single row is quick too."""
        return decision_of(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Fitted, tuple(getattr(self, each.name) for each in fields(self))
