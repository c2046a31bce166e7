"""What an exported file says of its model. Users' text goes through `repr`, so it stays text."""

from __future__ import annotations

from typing import NamedTuple

from ..estimators.fitted import Fitted
from ..formats.columns import encoded_names
from .tables import Values

MEANINGS = {
    "value": "the predicted value",
    "inside": "+1 for an inlier and -1 for an outlier",
}


class Subject(NamedTuple):
    """A model to export."""

    kind: str  # The estimator's name.
    fitted: Fitted
    values: Values


def title(subject: Subject) -> str:
    return f"{subject.kind} with the {subject.fitted.kernel.kind} kernel, exported by minisvm."


def decision_meaning(values: Values) -> str:
    if values["ANSWER"] in MEANINGS:
        return "the prediction" if values["ANSWER"] == "value" else "negative for an outlier"
    if values["TWO_CLASSES"]:
        return "positive for the second class"
    return "one for each pair of classes" if values["DECISION"] == "pairs" else "one for each class"


def input_names(fitted: Fitted) -> list[str]:
    return list(fitted.feature_names) or encoded_names(fitted.layout or {})


def input_lines(fitted: Fitted, row: str) -> list[str]:
    """The inputs in order, as the entries of `row`."""
    layout, width = fitted.layout or {}, fitted.shape[1]
    heading = "Inputs, in order. Give them unscaled; any scaling is done here."
    if "encoding" in layout and not layout.get("names"):
        numbered = [f"column {j}" for j in range(1, max(layout["features"]) + 1)]
        layout = {**layout, "names": numbered}
    names = [repr(name) for name in input_names(fitted) or encoded_names(layout)]
    names = names or [f"column {j}" for j in layout.get("features", ())]
    if not names:
        base = layout.get("base", 1)
        return [heading, f"  {row}[0] to {row}[{width - 1}]: features {base} to {base + width - 1}"]
    lines = [f"  {row}[{j}]: {name}" for j, name in enumerate(names)]
    if "encoding" in layout:
        lines += encoding_lines(layout["encoding"], row)
    return [heading, *lines]


def encoding_lines(encoding: list[dict], row: str) -> list[str]:
    lines, j = ["An input for a category, or for a missing cell, is 1 if that holds or else 0."], 0
    for column in encoding:
        if column["kind"] == "category":
            j += len(column["categories"])
            continue
        unit = " is in days since 1970-01-01, and" if column["kind"] == "date" else ""
        lines.append(f"{row}[{j}]{unit} is {column['fill']!r} where the cell is missing.")
        j += 1 + column["gaps"]
    return lines
