"""The `tune` command, and its report of one screen."""

from __future__ import annotations

from argparse import Namespace

import numpy as np

from .. import selection
from ..formats.columns import Header
from ..formats.encoding import table_of
from ..formats.text import Dataset
from ..selection.scoring import SCORES
from .models import adapt, as_flags, decide_task, finish, given, summary, unfitted
from .searching import folds
from .terminal import check_output, read

LINE_ROOM = 60  # Characters for a list of columns.


def tune(args: Namespace) -> None:
    check_output(args.model, args.data)
    data = read(args, encode=args.kernel != "precomputed", precomputed=args.kernel == "precomputed")
    if data.y is None:
        raise ValueError(f"{args.data}: there are no labels to tune by")
    regression, reason = decide_task(data.y)
    if args.score:
        regression, reason = SCORES[args.score].task == "regressor", "--score says so"
    reason = "-s says so" if args.type else f"{reason} (-s {0 if regression else 3} overrides)"
    args.type = args.type or ("SVR" if regression else "SVC")
    model = unfitted(args, args.type)
    adapt(args, model, data)
    fixed = [name for name in given(args) if name in model.get_params()]
    with folds(args, data, "tuning") as options:
        if draw := options["callback"]:
            options["callback"] = lambda stage, done, total: draw(done, total, stage)
        result = selection.tune(model, data.X, data.y, fixed=fixed, **options)
    finish(args, result.best_model, data, describe(result, data, reason))


def describe(result: selection.Tuning, data: Dataset, reason: str) -> list[str]:
    model, held = result.best_model, result.held_out
    task = "classification" if model.task == "classifier" else "regression"
    about_data, about_model, *_, certificate = summary(model, data)
    lines = [f"Task: {task}, since {reason}", about_data, *treatment(data)]
    if len(result.strays):
        places = some([f"line {line}" for line in data.lines[result.strays]])
        lines.append(f"Outliers, left out of the fit and the score: {places}")
    balanced = model.get_params().get("class_weight") == "balanced"
    weighted = "; classes weighted to count alike" if balanced else ""
    lines += [
        f"Search: {len(result.tried)} settings on {result.search_rows} rows{weighted}",
        about_model,
        f"Chosen: {as_flags(result.best_params) or 'as given'}",
        f"Held-out {held.title}: {held.shown(held.score)} +- {held.error:.2g} (standard error), "
        f"on {held.rows} rows unused in the choice",
        f"A constant prediction: {held.shown(held.baseline)}",
    ]
    return [*lines, certificate]


def treatment(data: Dataset) -> list[str]:
    """What was done to each kind of column."""
    table, layout = table_of(data.X), data.layout
    if table is None:
        return []
    header = Header(layout["names"], layout["columns"])
    found: dict[str, list[str]] = {"number": [], "date": [], "category": [], "gaps": []}
    for j, column, cells in zip(layout["features"], layout["encoding"], table.cells.T):
        name = header.title(j - 1)
        count = f" ({len(column['categories'])})" if column["kind"] == "category" else ""
        found[column["kind"]].append(name + count)
        if column.get("gaps"):
            found["gaps"].append(f"{name} ({np.isnan(cells).sum()})")
    used = {*layout["features"], layout["label"]}
    titles = {
        "Numbers, scaled": found["number"],
        "Dates, as days, scaled": found["date"],
        "Categories, as indicators": found["category"],
        "Gaps, filled with the median and marked": found["gaps"],
        "Not used": [
            header.title(j) or "(no name)" for j in range(header.width) if j + 1 not in used
        ],
    }
    return [f"  {title}: {some(names)}" for title, names in titles.items() if names]


def some(names: list[str]) -> str:
    """As many as fit on a line."""
    ends = np.cumsum([len(name) + len(", ") for name in names])
    count = max(int(np.sum(ends <= LINE_ROOM)), 1)
    listed = " ".join(", ".join(names[:count]).split())[:LINE_ROOM]
    return listed + f" and {len(names) - count} more" * (count < len(names))
