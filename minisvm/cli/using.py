"""The commands that use a saved model: `predict`, `plot` and `export`."""

from __future__ import annotations

import csv
import io
import os
import re
from argparse import Namespace
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Union

import numpy as np

from .. import exporters
from .. import plot as pictures
from ..engine import cut
from ..engine.rows.sparse import Rows
from ..estimators.base import Estimator
from ..estimators.checks import MOST_CLASSES, check_targets
from ..estimators.classifier import Classifier
from ..estimators.one_class import OneClassSVM
from ..estimators.regressors import Regressor
from ..estimators.sklearn_hooks import warn
from ..exporters.precision import rounded, tables_can_be_single
from ..exporters.to_c import on_devices
from ..formats.atomic import standard_stream, write_whole
from ..formats.columns import Header, encoded_names
from ..formats.model_file import load
from ..formats.text import Dataset, Layout, shown, spell_labels
from ..visible import visible
from .scores import class_scores, regression_errors, regression_scores
from .terminal import blame, check_output, progress_bar, read, report

Predictor = Union[Classifier, Regressor, OneClassSVM]
BATCH = 8192  # Rows between two looks at the progress bar.
# What a spreadsheet would run. A sign alone, or before a number, starts no formula.
FORMULA = re.compile(r"(?s)\s*(=.|@.*\w|[-+](?![$€£]?[\d.,]+([eE][-+]?\d+)?%?\s*$).*\w)")


def model_and_data(args: Namespace) -> tuple[Predictor, Dataset]:
    if args.out is not None:
        check_output(args.out, args.data, args.model)
    model = load(args.model)
    # The reader puts features that training never saw after the others.
    model.fitted_ = replace(model.fitted_, any_width=True)
    return model, read(args, like=model)


def predict(args: Namespace) -> None:
    model, data = model_and_data(args)
    if args.probability and not (isinstance(model, Classifier) and model.has_probabilities()):
        raise ValueError(f"{args.model}: -b 1 needs a classifier that was trained with -b 1")
    as_csv = args.csv or args.keep
    names, method = score_columns(model) if as_csv or args.probability else ([], None)
    answers, details = [], []
    with progress_bar(args, "predicting") as draw:
        for rows in cut(len(data.X), BATCH):
            with blame(args, data.lines[rows]):
                answers.append(model.predict(data.X[rows]))
                details.append(method(data.X[rows]) if method else np.empty((len(answers[-1]), 0)))
            if draw:
                draw(rows.stop, len(data.X))
    predicted = np.concatenate(answers)
    values = np.concatenate(details).reshape(len(predicted), len(names))
    labelled = slice(None) if data.labelled is None else data.labelled
    with blame(args, data.lines[labelled]):
        lines = scores(model, predicted[labelled], data.y)

    if as_csv:
        output = as_table(data, spell(model, predicted), names, values, args.escape)
    else:
        classes = spell(model, np.asarray(model.fitted_.classes)) if args.probability else []
        output = as_lines(data, spell(model, predicted), classes, values)
    if args.out is None or standard_stream(args.out):
        output = visible(output)
    if args.out is None:
        print(output, end="", flush=True)
    else:
        write_whole(args.out, output.encode())
    report(args, args.out, lines)


def as_lines(data: Dataset, answers: list[str], classes: list[str], shares: np.ndarray) -> str:
    """As svm-predict writes them: one a line, with each of the `classes`' probabilities if any."""
    if not classes:
        return "".join("\n" * data.empty_above.get(i, 0) + f"{a}\n" for i, a in enumerate(answers))
    rows = ([word, *(f"{p:g}" for p in row)] for word, row in zip(answers, shares.tolist()))
    return written(data, ["labels", *classes], rows, [], " ")


def as_table(
    data: Dataset, answers: list[str], names: list[str], values: np.ndarray, escape: bool
) -> str:
    """CSV: the columns kept, the prediction, and then the `values` under their `names`."""
    texts = [[name, *cells] for name, cells in [*data.kept, ("prediction", answers)]]
    formulas = [cell for column in texts for cell in column if escape and FORMULA.match(cell)]
    if formulas:
        escaped = {cell: "'" + cell for cell in formulas}
        texts = [[escaped.get(cell, cell) for cell in column] for column in texts]
        cells = f"cells that a spreadsheet would run, such as {shown(formulas[0])}"
        warn(f"{cells}, get an apostrophe in front, unless you use --no-escape: {len(formulas)}")
    words = zip(*texts)
    heading = [*next(words), *names]
    rows = ([*row, *map(repr, numbers)] for row, numbers in zip(words, values.tolist()))
    return written(data, heading, rows, [""] * len(heading), ",")


def written(
    data: Dataset, heading: list[str], rows: Iterable[list[str]], gap: list[str], separator: str
) -> str:
    """A row of empty cells keeps its place as a `gap`, so the output lines up with the table."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerow(heading)
    for i, row in enumerate(rows):
        writer.writerows([gap] * data.empty_above.get(i, 0) + [row])
    return text.getvalue()


def score_columns(model: Estimator) -> tuple[list[str], Callable[[Rows], np.ndarray] | None]:
    """The names of the numbers behind a prediction, and the method that gives them."""
    if isinstance(model, OneClassSVM):
        return ["decision"], model.decision_function
    if not isinstance(model, Classifier):
        return [], None
    classes = spell(model, model.classes_)
    if model.has_probabilities():
        return [f"probability_{name}" for name in classes], model.predict_proba
    if len(classes) == 2:
        return ["decision"], model.decision_function
    if "decision_function_shape" in model.get_params():
        model.set_params(decision_function_shape="ovr")
    return [f"decision_{name}" for name in classes], model.decision_function


def spell(model: Estimator, values: np.ndarray) -> list[str]:
    """Classes as the training file wrote them, and other numbers with every digit."""
    layout = (model.fitted_.layout or {}) if model.task == "classifier" else {}
    return spell_labels(values, layout)


def scores(model: Estimator, predicted: np.ndarray, y: np.ndarray | None) -> list[str]:
    kind, n, lines = model.task, len(predicted), []
    if kind == "outlier_detector":
        lines = [f"Outliers = {100 * np.mean(predicted < 0):g}% ({(predicted < 0).sum()}/{n})"]
        y = y if y is not None and set(y.tolist()) <= {-1, 1} else None
    if y is None:
        return lines
    if kind == "regressor":
        y = check_targets(y, n)
        lines = [f"{line} (regression)" for line in regression_scores(predicted, y)]
        return lines + regression_errors(predicted, y)
    ours = np.array(spell(model, predicted)) if y.dtype.kind == "U" else predicted
    right = sum(a == b for a, b in zip(ours.tolist(), y.tolist()))
    lines.append(f"Accuracy = {100 * right / n:g}% ({right}/{n}) (classification)")
    classes, places = np.unique(np.append(ours, y), return_inverse=True)
    if len(classes) <= MOST_CLASSES:  # Or else y is no column of classes.
        lines += class_scores(places[:n], places[n:], spell(model, classes))
    return lines


def plot(args: Namespace) -> None:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise ValueError("plot needs matplotlib: pip install matplotlib") from None
    model, data = model_and_data(args)
    figure, picture = Figure(figsize=(7.5, 4.8), layout="constrained"), io.BytesIO()
    suffix = os.path.splitext(args.out)[1][1:].lower() or "png"
    if suffix not in figure.canvas.get_supported_filetypes():
        raise ValueError(f"{args.out}: .{suffix} is not a picture format; use .png, .svg or .pdf")
    regressor = model.task == "regressor"
    if regressor and not model.certificates_:
        raise ValueError(f"{args.model}: a LIBSVM model does not keep the width of its tube")
    with blame(args, data.lines):
        if data.y is None and model.task != "outlier_detector":
            raise ValueError("there are no labels to draw")
        columns, titles = pick(args.columns, 1 if regressor else 2, data.layout)
        draw = pictures.tube if regressor else pictures.decision_boundary
        ax = draw(model, data.X, data.y, figure.subplots(), columns)
    ax.set(**dict(zip(("xlabel", "ylabel"), map(pictures.plain, titles))))
    figure.savefig(picture, format=suffix, dpi=150)
    write_whole(args.out, picture.getvalue())
    report(args, args.out, [f"Saved to {args.out}"])


def pick(keys: list[str] | None, count: int, layout: Layout) -> tuple[list[int], list[str]]:
    """Columns of X and their titles, from a table's names and numbers or LIBSVM's indices."""
    width, names, base = layout["width"], layout.get("names"), layout.get("base", 1)
    numbers = layout.get("features") or range(base, base + width)
    if "encoding" in layout:  # The columns of X are then known by names such as sex=male.
        names, numbers = encoded_names(layout), range(1, width + 1)
    if width < count:
        raise ValueError(f"this picture needs {count} features, but there is only {width}")
    if keys is None and width == count:
        keys = list(map(str, numbers))
    if keys is None or len(keys) != count:
        example = ",".join(names[j - 1] if names else str(j) for j in numbers[:count])
        need = f"this picture shows {count} of the {width} features"
        raise ValueError(f"{need}; choose with --columns, as in --columns {example}")
    header = Header(names, len(names or numbers))
    chosen = [int(key) if key.isdecimal() else header.named(key) + 1 for key in keys]
    for key, j in zip(keys, chosen):
        if j not in numbers or chosen.count(j) > 1:
            raise ValueError(f"--columns must be different features of the model, got {key!r}")
    word = "column" if "features" in layout else "feature"
    titles = [names[j - 1] if names else f"{word} {j}" for j in chosen]
    return list(map(numbers.index, chosen)), titles


def export(args: Namespace) -> None:
    if args.data is not None and not args.float32:
        raise ValueError("DATA shows what --float32 changes; add that flag, or leave DATA out")
    check_output(args.out, args.model, *([] if args.data is None else [args.data]))
    model = load(args.model)
    data = None if args.data is None else read(args, like=model)
    exporters.export(model, args.out, float32=args.float32)
    lines = [f"Saved to {args.out} ({os.path.getsize(args.out):,} bytes)"]
    if args.out.lower().endswith(".c"):
        lines += on_devices(exporters.subject_of(model, args.float32), args.float32)
    if data is not None:
        with blame(args, data.lines):
            lines.append(changes(model, data.X))
    report(args, args.out, lines)


def changes(model: Predictor, X: object) -> str:
    """What rounding the tables to float32 does to the predictions on X."""
    model.fitted_ = replace(model.fitted_, any_width=True)
    before = model.predict(X)
    if tables_can_be_single(model.fitted_):
        model.fitted_ = rounded(model.fitted_)
    after = model.predict(X)
    line = f"float32 changes {np.count_nonzero(before != after)} of {len(before)} predictions"
    if model.task == "regressor":
        line += f", by at most {np.abs(before - after).max():.3g}"
    return line
