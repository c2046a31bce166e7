"""Every call that selection makes into an estimator's private side."""

from __future__ import annotations

from typing import Any


def task(model: Any) -> str | None:
    return model.task if hasattr(model, "prepare") else None


def clone(model: Any, **changes: Any) -> Any:
    return model.clone(**changes)


def prepare(model: Any, X: Any, y: Any, weight: Any) -> Any:
    return model.prepare(X, y, weight)


def fit_prepared(model: Any, data: Any) -> None:
    model.fit_prepared(data, quiet=True)


def keep_layout(model: Any, layout: dict[str, Any]) -> None:
    model.layout_ = layout
