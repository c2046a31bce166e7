"""Pictures of fitted models. Each function draws on an Axes, or on a new one, and returns it.

matplotlib (the `plot` extra) is imported only when a new figure is needed.
"""

from .charts import convergence, heat_map, multipliers
from .models import decision_boundary, tube
from .view import COLOURS, mark, plain

__all__ = [
    "COLOURS",
    "convergence",
    "decision_boundary",
    "heat_map",
    "mark",
    "multipliers",
    "plain",
    "tube",
]
