"""What every picture shares: colours, marks, the legend, and a new figure when none is given."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..visible import visible

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours for colour-blind readers. With 9 shapes they make 63 different marks.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
SHAPES = "o^svP<X>*"


def axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise ImportError("pictures need matplotlib: pip install 'minisvm[plot]'") from error
    return plt.subplots(figsize=(7.5, 4.8), layout="constrained")[1]


def legend(ax: Axes) -> Axes:
    """Beside the axes, where it hides no row."""
    columns = len(ax.get_legend_handles_labels()[0]) // 20 + 1
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), ncol=columns, frameon=False, fontsize=9)
    return ax


def mark(k: int) -> dict[str, Any]:
    return {"color": COLOURS[k % len(COLOURS)], "marker": SHAPES[k % len(SHAPES)], "lw": 0}


def plain(text: object) -> str:
    """Between two dollar signs, matplotlib would read a formula."""
    return visible(str(text)).replace("$", r"\$")
