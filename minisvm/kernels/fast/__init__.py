"""The same kernel values, from matrix products in tiles. Delete this folder, and `gram` uses the
formulas as they are written."""

from .gram import tiled_gram
from .tiles import tiled_values

__all__ = ["tiled_gram", "tiled_values"]
