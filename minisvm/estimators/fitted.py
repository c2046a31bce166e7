"""All that a fitted model knows. `fit` and `load` make it; attributes, files and plots read it."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from ..engine.arrays import lazy
from ..engine.kernels import Kernel
from ..engine.kernels.features import Features
from ..engine.rows.scaling import Scaling
from ..engine.rows.sparse import Rows
from ..qp.certificate import Certificate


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
    time_unit: str | None = None  # If X held dates or durations: their type, such as "<M8[us]".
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
        twin = self.multipliers is not None or (self.has_two_planes and self.planes is None)
        return twin or self.is_reduced

    @property
    def has_two_planes(self) -> bool:
        """Whether each pair of classes has two machines, and a row goes to the nearer."""
        return self.voting in ("value", "distance")

    @property
    def is_one_against_rest(self) -> bool:
        return self.voting == "rest"

    @lazy
    def prepared(self) -> dict[str, Any]:
        """What prediction works out once from the fields, so that a single row is quick too."""
        return {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Fitted, tuple(getattr(self, each.name) for each in fields(self))
