"""From flags and labels to a model, and from the fitted model to its file and its summary."""

from __future__ import annotations

import math
import unicodedata
from argparse import Namespace
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from ..estimators.base import ESTIMATORS, Estimator
from ..estimators.kernel_model import KernelModel
from ..estimators.linear import LinearModel
from ..estimators.sklearn_hooks import warn
from ..formats.cells import number
from ..formats.columns import encoded_names
from ..formats.libsvm_model import check_holds
from ..formats.model_file import save
from ..formats.text import Dataset, bare_name, unquoted
from .flags import PARAMETERS
from .terminal import read, report

LABEL_NAMES = ("class", "label", "target")
FEW_CLASSES = 20  # Up to here, whole numbers pass for classes unquestioned.
SURELY_CLASSES = 10  # When `tune` must decide: up to here, as for digits or ratings,
FEWEST_A_CLASS = 10  # and beyond it only if each label has this many rows.
MOST_LONE = 0.2  # The share of classes with one row. Prices have more; real classes hardly any.
MOST_UNEVEN = 10  # The largest class over the smallest, beyond which ages or years are likelier.


def given(args: Namespace) -> dict[str, Any]:
    """The estimator's parameters that flags have set."""
    params = {name: getattr(args, name) for name in ("kernel", *PARAMETERS)}
    params = {name: value for name, value in params.items() if value is not None}
    if args.twin and "C" in params:
        params = {**dict.fromkeys(("c1", "c2"), params.pop("C")), **params}
    return params


def prepare(args: Namespace) -> tuple[KernelModel, Dataset]:
    """The unfitted model and its data."""
    model = unfitted(args, args.type or "SVC")
    data = read(args)
    adapt(args, model, data)
    return model, data


def unfitted(args: Namespace, name: str) -> KernelModel:
    """The model that the flags describe."""
    family = "Twin" if args.twin else "Linear" if args.linear else ""
    if family and name not in ("SVC", "SVR"):
        raise ValueError(f"--{family.lower()} goes with -s 0, for classes, or -s 3, for regression")
    model = ESTIMATORS[family + name]().set_params(scale=args.scale)
    params = for_linear(args, name) if args.linear else given(args)
    for key, value in params.items():
        if key in model.get_params():
            model.set_params(**{key: value})
        elif value:  # Scripts for LIBSVM pass flags that it too ignores.
            ignore(PARAMETERS[key][0].split()[0], model)
    if model.task == "outlier_detector" and (args.command != "train" or args.score):
        raise ValueError("a one-class model has no score to search by")
    if args.balanced and args.weight:
        raise ValueError("--balanced and -w both set the classes' weights; drop one")
    return model


def ignore(flag: str, model: Estimator) -> None:
    warn(f"{flag} does not apply to {type(model).__name__}, and is ignored")


def for_linear(args: Namespace, name: str) -> dict[str, Any]:
    """What flags have set, as LinearSVC or LinearSVR calls it."""
    params = given(args)
    if args.twin or params.pop("kernel", "linear") != "linear":
        raise ValueError("--linear is a model of its own, and goes with no --twin and no other -t")
    if "loss" in params:
        plain = "hinge" if name == "SVC" else "epsilon_insensitive"
        params["loss"] = f"squared_{plain}" if params["loss"] == "squared" else plain
    return params


def adapt(args: Namespace, model: Estimator, data: Dataset) -> None:
    """Check that the data suits the model, and set what depends on both."""
    kind = model.task
    if data.y is None and kind != "outlier_detector":
        raise ValueError(f"{args.data}: there are no labels, and only -s 2 trains without them")
    guessed = args.label is None and args.features is None and data.layout.get("label")
    if kind == "outlier_detector" and guessed and not data.layout.get("labels"):
        advice = "use --no-label if it is a feature, or --label -1 to leave it out"
        raise ValueError(f"{args.data}: the last column does not look like labels; {advice}")
    if kind == "classifier":
        check_classes(args, data)
    if args.gamma == "auto" and data.layout.get("base") == 0:
        model.set_params(gamma=1 / max(data.X.shape[1] - 1, 1))  # LIBSVM does not count index 0.
    if kind == "classifier" and (args.weight or args.balanced):
        weights = "balanced" if args.balanced else class_weight(args.weight, data.y)
        model.set_params(class_weight=weights)
    elif args.weight or args.balanced:
        ignore("--balanced" if args.balanced else "-w", model)
    if args.libsvm and ("encoding" in data.layout or args.command == "tune"):
        raise ValueError("LIBSVM's format cannot keep an encoding or a scaling; drop --libsvm")
    if args.libsvm:
        check_holds(model, data.y)
        if (columns := data.layout.get("features")) and columns != [*range(1, len(columns) + 1)]:
            warn("LIBSVM's format keeps no columns: give predict the same flags")


def check_classes(args: Namespace, data: Dataset) -> None:
    """Stop or warn where the labels look like a quantity, or like the wrong column."""
    y, names = np.asarray(data.y), data.layout.get("names") or []
    guessed = args.label is None and data.layout.get("label")
    named = [name for name in names if bare_name(name) in LABEL_NAMES]
    likelier = named[0] if guessed and named and names[guessed - 1] not in named else None
    advice = f"; if the classes are not in the last column, use --label {likelier or 'COLUMN'}"
    other_column = advice if guessed else ""
    doubt = f"the last column is taken for the label{other_column}" if likelier else None

    if y.dtype.kind == "f" and (fractions := np.flatnonzero(y % 1)).size:
        line, value = data.lines[fractions[0]], float(y[fractions[0]])
        raise ValueError(
            f"{args.data}: line {line}: class labels must be whole numbers, so use a regression "
            f"model (-s 3){other_column}; got {value}"
        )
    classes, sizes = np.unique(y, return_counts=True)
    if y.dtype.kind == "f" and len(classes) > FEW_CLASSES and not (args.type or args.twin):
        quantity = (
            f"{len(classes)} different labels in {len(y)} rows look like a quantity; "
            f"use -s 3 for regression, or -s 0 if they are classes{other_column}"
        )
        if np.mean(sizes == 1) > MOST_LONE:
            raise ValueError(f"{args.data}: {quantity}")
        if np.ptp(classes) >= 2 * len(classes) or sizes.max() > MOST_UNEVEN * sizes.min():
            doubt = quantity
    if doubt:
        warn(f"{args.data}: {doubt}")


def decide_task(y: np.ndarray) -> tuple[bool, str]:
    """Whether labels are a quantity, and why. Counts thin out at the ends; codes do not."""
    if y.dtype.kind != "f":
        return False, "the labels are text"
    if (y % 1).any():
        return True, "the labels have fractions"
    values, sizes = np.unique(y, return_counts=True)
    codes = np.ptp(values) < 2 * len(values) and sizes.max() <= MOST_UNEVEN * sizes.min()
    few = len(values) <= SURELY_CLASSES and np.median(sizes) > 1
    classes = few or (codes and sizes.min() >= FEWEST_A_CLASS)
    return not classes, f"the labels are {len(values)} different whole numbers"


def class_weight(pairs: list[list[str]], y: Any) -> dict[Any, float]:
    """From the flags -wLABEL W. As in LIBSVM, weights for one label multiply."""
    weights: dict[Any, float] = {}
    labels = set(y.tolist())
    for word, factor in pairs:
        weight = number(factor)
        if weight is None or not 0 <= weight < math.inf:
            raise ValueError(f"-w{word} must be a finite number of at least 0, got {factor!r}")
        found = [word] if word in labels else [x for x in labels if meaning(x) == meaning(word)]
        if not found:
            warn(f"-w{word} is ignored: no row has the label {word}")
        for label in found:
            weights[label] = weights.get(label, 1) * weight
    return weights


def meaning(label: str | float) -> str | float:
    """What remains of a label however it is typed: +1, '1' and 1.0 are all 1."""
    word = unicodedata.normalize("NFC", unquoted(str(label)))
    return word if number(word) is None else float(word)


def finish(args: Namespace, model: Estimator, data: Dataset, lines: list[str]) -> None:
    """Save before printing, so that a closed pipe cannot cost the model."""
    model.layout_ = data.layout
    if data.layout.get("names"):
        model.fitted_ = replace(model.fitted_, feature_names=tuple(encoded_names(data.layout)))
    save(model, args.model, libsvm=args.libsvm)
    report(args, args.model, [*lines, f"Saved to {args.model}"])


def summary(model: Estimator, dataset: Dataset) -> list[str]:
    fitted, layout = model.fitted_, dataset.layout
    (n, d), proofs = fitted.shape, fitted.certificates
    data = f"{n} rows, {d} features" + ", encoded" * ("encoding" in layout)
    data += ", scaled" * (fitted.scaling is not None)
    data += f", {len(fitted.n_support)} classes" * (fitted.classes is not None)
    if column := layout.get("label"):
        data += f", labels in column {column}"
        data += f" ({layout['names'][column - 1]})" if layout["names"] else ""
    statuses = Counter(str(proof.status) for proof in proofs)
    worst = max(proofs, key=lambda proof: (not proof.converged, proof.kkt_violation))
    verdict = f"{worst.status}{worst.scope}"
    if len(proofs) > 1:
        verdict = ", ".join(f"{status} in {count}" for status, count in statuses.items())
        verdict += f" of {len(proofs)} problems{worst.scope}; at worst"
    verdict += f", KKT violation {worst.kkt_violation:.3g} (tol {worst.tol:.3g})"
    if gaps := [(p.duality_gap, abs(p.objective)) for p in proofs if p.duality_gap is not None]:
        share = max(gap / size if size else gap for gap, size in gaps)
        verdict += f", duality gap {share:.2g} of the objective"
    gamma = f", gamma {model.gamma_:g}" if model.gamma_ else ""
    kept = "Basis rows" if fitted.has_basis else "Support vectors"
    return [
        f"Data: {data}",
        f"Model: {type(model).__name__}, {fitted.kernel.kind} kernel{gamma}",
        *([] if isinstance(model, LinearModel) else [f"{kept}: {len(fitted.support)}"]),
        f"Objective: {sum(p.objective for p in proofs):.9g}" + " in all" * (len(proofs) > 1),
        f"Certificate: {verdict}",
    ]


def as_flags(params: dict[str, Any]) -> str:
    """Those that have a flag. None is a default, which needs none."""
    pairs = [(name, v) for name, v in params.items() if name in PARAMETERS and v is not None]
    return " ".join(f"{PARAMETERS[name][0].split()[0]} {value}" for name, value in pairs)
