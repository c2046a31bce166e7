"""The one place where the estimators reach their fast code. `fast` is None if it was deleted."""

try:
    from . import fast
    from .fast import Distinct  # noqa: F401  (A folder left empty would import, with nothing in it.)
except ImportError:
    fast = None  # type: ignore[assignment]

__all__ = ["fast"]
