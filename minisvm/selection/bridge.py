"""Every call that selection makes into an estimator's private side."""

from __future__ import annotations

from typing import Any


def task(model: Any) -> str | None:
    return getattr(model, "_estimator_type", None) if hasattr(model, "_prepare") else None


def clone(model: Any, **changes: Any) -> Any:
    return model._clone(**changes)


def prepare(model: Any, X: Any, y: Any, weight: Any) -> Any:
    return model._prepare(X, y, weight)


def fit_prepared(model: Any, data: Any) -> None:
    model._fit_to(data)


def keep_layout(model: Any, layout: dict[str, Any]) -> None:
    model.layout_ = layout
