"""How good a model is, in lines for the terminal: its scores, and the report of `tune`."""

from __future__ import annotations

import numpy as np

from ..estimators.regressors import r2
from ..formats.columns import title
from ..formats.encoding import table_of
from ..formats.text import Dataset, spell_labels
from ..selection import Tuning
from ..selection.scoring import balanced_accuracy, class_totals, neg_mae, neg_rmse
from ..selection.verdict import Verdict, rounded
from .models import as_flags, summary
from .terminal import aligned

MOST_IN_MATRIX = 12  # Classes. With more, the confusion matrix is wider than a screen.
LINE_ROOM = 60  # Characters for a list of columns.
MOST_IMPORTANT = 3  # Columns.


def regression_scores(predicted: np.ndarray, y: np.ndarray) -> list[str]:
    """LIBSVM's two measures, in its words."""
    with np.errstate(all="ignore"):  # A constant has no correlation.
        a, b = predicted - predicted.mean(), y - y.mean()
        error, squared = np.mean((predicted - y) ** 2), (a @ b) / (a @ a) * (a @ b) / (b @ b)
    return [f"Mean squared error = {error:g}", f"Squared correlation coefficient = {squared:g}"]


def regression_errors(predicted: np.ndarray, y: np.ndarray) -> list[str]:
    rmse, mae, explained = (f(y, predicted, np.ones(len(y))) for f in (neg_rmse, neg_mae, r2))
    return [f"RMSE = {abs(rmse):g}, MAE = {abs(mae):g}, R^2 = {explained:g}"]


def class_scores(predicted: np.ndarray, y: np.ndarray, names: list[str]) -> list[str]:
    """The confusion matrix, and each class's recall and precision. A class is a place."""

    def share(part: float, whole: float) -> str:
        return f"{part / whole:.1%}" if whole else "-"

    k, weight = len(names), np.ones(len(y))
    right, actual, given = class_totals(y, predicted, weight)
    matrix = k <= MOST_IN_MATRIX
    rows = [["true \\ predicted", *names] if matrix else ["class"]]
    rows[0] += ["recall", "precision"]
    for i, name in enumerate(names):
        counts = np.bincount(predicted[y == i], minlength=k).tolist() if matrix else ()
        recall, precision = share(right[i], actual[i]), share(right[i], given[i])
        rows.append([name, *map(str, counts), recall, precision])
    return [*aligned(rows), f"Balanced accuracy: {balanced_accuracy(y, predicted, weight):.2%}"]


def describe(result: Tuning, data: Dataset, reason: str, time: str | None) -> list[str]:
    model = result.best_model
    task = "classification" if model.task == "classifier" else "regression"
    about_data, about_model, *_, certificate = summary(model, data)
    lines = [f"Task: {task}, since {reason}", about_data, *treatment(data)]
    if result.copies:
        lines.append(f"  Copies of other rows, kept on one side of every split: {result.copies}")
    if len(result.strays):
        places = some([f"line {line}" for line in data.lines[result.strays]])
        lines.append(f"  Outliers, scored but left out of the fit: {places}")
    balanced = model.get_params().get("class_weight") == "balanced"
    weighted = "; classes weighted to count alike" if balanced else ""
    return [
        *lines,
        f"Search: {len(result.tried)} settings on {result.search_rows} rows{weighted}",
        about_model,
        f"Chosen: {as_flags(result.best_params) or 'as given'}",
        *held_out_scores(result, data, time),
        *in_plain_terms(result, data),
        *important_columns(result, data),
        certificate,
    ]


def held_out_scores(result: Tuning, data: Dataset, time: str | None) -> list[str]:
    """The score to quote comes first."""

    def rows(verdict: Verdict) -> str:
        by = time if verdict.date is None else feature_titles(data)[verdict.date]
        if by is None:
            return f"{verdict.rows} rows unused in the choice"
        return f"the latest {verdict.rows} rows by {some([by])}"

    quoted, held, latest = result.quoted, result.held_out, result.latest
    error = f"+- {rounded(quoted.error, 2)} (standard error)"
    error = "(no error can be trusted)" if np.isnan(quoted.error) else error
    lines = [f"Held-out {quoted.title}: {quoted.shown(quoted.score)} {error}, on {rows(quoted)}"]
    lines.append(f"A constant prediction: {quoted.shown(quoted.baseline)}")
    same, other = (held, latest) if quoted.date is None or latest is None else (latest, held)
    if same.title != quoted.title:
        doubt = "the errors have a heavy tail, so no standard error of it can be trusted"
        lines.append(f"{same.title} is {same.shown(same.score)}, but {doubt}")
    if other is not None:
        where = "random rows, which flatter it" if other is held else rows(other)
        advice = "; use --time to tune for later rows" if other is held else ""
        lines.append(f"On {where}: {other.title} {other.shown(other.score)}{advice}")
    return lines


def in_plain_terms(result: Tuning, data: Dataset) -> list[str]:
    """A regression's errors, or how the rarest class fares."""
    found, fitted = result.quoted.details, result.best_model.fitted_
    if fitted.classes is None:
        return [f"Errors, in the target's units: MAE {found['MAE']:.5g}, RMSE {found['RMSE']:.5g}"]
    name = some(spell_labels(np.array([found["class"]]), data.layout))
    fares = f"recall {found['recall']:.1%}, precision {found['precision']:.1%}"
    lines = [f"Rarest class, {name}: {fares}"]
    if fitted.costs is not None and len(fitted.costs) == 2:
        least = fitted.costs[fitted.classes != found["class"]][0] / fitted.costs.sum()
        lines.append(f"  Predicted from a probability of {least:.3g}, the class weights' cut-off")
    return lines if np.ptp(np.unique(np.asarray(data.y), return_counts=True)[1]) else []


def important_columns(result: Tuning, data: Dataset) -> list[str]:
    lost = result.importances
    top = [j for j in np.argsort(-lost, kind="stable")[:MOST_IMPORTANT] if lost[j] > 0]
    room = LINE_ROOM // MOST_IMPORTANT
    listed = [f"{feature_titles(data)[j][:room]} {rounded(lost[j], 2)}" for j in top]
    heading = f"Matter most (change in {result.quoted.title} when shuffled)"
    return [f"{heading}: {', '.join(listed)}"] if top else []


def feature_titles(data: Dataset) -> list[str]:
    layout = data.layout
    if "features" not in layout:
        return [f"feature {j + layout.get('base', 1)}" for j in range(data.X.shape[1])]
    return [title(layout["names"], j - 1) for j in layout["features"]]


def treatment(data: Dataset) -> list[str]:
    """What was done to each kind of column."""
    table, layout = table_of(data.X), data.layout
    if table is None:
        return []
    found: dict[str, list[str]] = {"number": [], "date": [], "category": [], "gaps": []}
    for name, column, cells in zip(feature_titles(data), layout["encoding"], table.cells.T):
        count = f" ({len(column['categories'])})" if column["kind"] == "category" else ""
        found[column["kind"]].append(name + count)
        if column.get("gaps"):
            found["gaps"].append(f"{name} ({np.isnan(cells).sum()})")
    unused = sorted({*range(1, layout["columns"] + 1)} - {*layout["features"], layout["label"]})
    titles = {
        "Numbers, scaled": found["number"],
        "Dates, as days, scaled": found["date"],
        "Categories, as indicators": found["category"],
        "Gaps, filled with the median and marked": found["gaps"],
        "Not used": [title(layout["names"], j - 1) or "(no name)" for j in unused],
    }
    return [f"  {heading}: {some(names)}" for heading, names in titles.items() if names]


def some(names: list[str]) -> str:
    """As many as fit on a line."""
    ends = np.cumsum([len(name) + len(", ") for name in names])
    count = max(int(np.sum(ends <= LINE_ROOM)), 1)
    listed = " ".join(", ".join(names[:count]).split())[:LINE_ROOM]
    return listed + f" and {len(names) - count} more" * (count < len(names))
