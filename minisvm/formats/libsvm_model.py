"""LIBSVM's model files: `key value ...` lines, `SV`, then `coefficients index:value ...` lines.

LIBSVM subtracts rho where we add an intercept, lists its classes in any order, and is positive for
the earlier class of every pair; we follow scikit-learn, which turns that round for two classes.
"""

from itertools import chain
from typing import IO, Any

import numpy as np

from ..engine.kernels import NAMES
from ..engine.rows.sparse import SparseRows, as_sparse, squared_lengths
from ..estimators.base import Estimator
from ..estimators.fitted import Fitted
from ..estimators.pairs import pairs, planes_are_too_large, planes_of
from .libsvm_data import features, parse_rows
from .model_checks import KERNEL, Fields, vector_fields
from .text import blocks_of, finite_numbers, shown

# Both in the order of svm-train's -s and -t.
TYPES = {
    "c_svc": "SVC",
    "nu_svc": "NuSVC",
    "one_class": "OneClassSVM",
    "epsilon_svr": "SVR",
    "nu_svr": "NuSVR",
}
KERNELS = {"polynomial" if kind == "poly" else kind: kind for kind in NAMES}
KERNEL_KEYS = {
    "poly": ("degree", "gamma", "coef0"),
    "rbf": ("gamma",),
    "sigmoid": ("gamma", "coef0"),
}
COUNTS = ("degree", "nr_class", "total_sv", "nr_sv")
KEYS = (*COUNTS, "svm_type", "kernel_type", "gamma", "coef0", "rho", "label", "probA", "probB")
LONGEST_HEADER_LINE = 2**26  # Characters: rho for 2,000 classes takes 50 million.
MOST_HEADER_LINES = 1000  # There are a dozen keys, so the rest could only be blank.


class Header:
    """The lines above `SV`."""

    def __init__(self, file: IO[str]) -> None:
        self.entries: dict[str, tuple[int, list[str]]] = {}
        for self.length in range(1, MOST_HEADER_LINES):
            line = file.readline(LONGEST_HEADER_LINE)
            if len(line) == LONGEST_HEADER_LINE:
                raise ValueError(f"not a model file: line {self.length} is too long")
            key, *words = line.split() or [""]
            if key == "SV" and self.entries:
                return
            if key in (*KEYS, "prob_density_marks") and key not in self.entries:
                self.entries[key] = self.length, words
            elif key and self.entries:
                raise ValueError(f"line {self.length}: unknown or repeated key {shown(key)}")
            elif key == "solver_type":
                raise ValueError("this is a LIBLINEAR model; only minisvm's and LIBSVM's are read")
            elif key:
                break
        if self.entries:
            raise ValueError("the model file is cut short: it has no line SV")
        raise ValueError("not a model file: neither minisvm nor LIBSVM wrote it")

    def words(self, key: str) -> list[str]:
        if key not in self.entries:
            raise ValueError(f"the LIBSVM model has no line {key}")
        return self.entries[key][1]

    def require(self, holds: Any, key: str, need: str) -> None:
        if not holds:
            line, words = self.entries[key]
            raise ValueError(f"line {line}: {key} must be {need}, got {shown(' '.join(words))}")

    def choice(self, key: str, names: dict[str, str]) -> str:
        word = " ".join(self.words(key))
        self.require(word in names, key, f"one of {', '.join(names)}")
        return names[word]

    def numbers(self, key: str, count: int = 1) -> np.ndarray:
        values: Any = finite_numbers(self.words(key))
        self.require(values is not None and len(values) == count, key, f"{count} finite number(s)")
        if key in (*COUNTS, "label"):
            self.require(fit_an_int(values), key, "whole and below 2^31")
            values = values.astype(int)
        self.require(key not in (*COUNTS, "gamma") or (values >= 0).all(), key, "at least 0")
        return np.asarray(values)


def parse(file: IO[str]) -> Fields:
    """The fields that a minisvm model file would hold for this model."""
    header = Header(file)
    name, kind = header.choice("svm_type", TYPES), header.choice("kernel_type", KERNELS)
    given = {key: header.numbers(key).item() for key in KERNEL_KEYS.get(kind, ())}
    k, m = (header.numbers(key).item() for key in ("nr_class", "total_sv"))
    classifier = "SVC" in name
    header.require(k >= 2 if classifier else k == 2, "nr_class", "2, or more for a classifier")
    rho = header.numbers("rho", k * (k - 1) // 2)
    coef, rows = read_vectors(file, header, k, m)

    parameters, order = {"kernel": kind, **given}, np.arange(m)
    arrays = {"dual_coef": coef, "intercept": -rho, "n_support": np.array([m], np.int32)}
    arrays["n_iter"] = np.zeros(len(rho) if classifier else (), np.int32)
    if classifier:
        order = sort_classes(header, k, arrays)
        parameters["probability"] = "probA" in header.entries
    rows = rows[order]
    if kind == "precomputed":
        serials = rows.data
        alone = (np.diff(rows.indptr) == 1).all() and not rows.indices.any()
        if not (alone and fit_an_int(serials) and (serials >= 1).all()):
            raise ValueError("each support vector of a precomputed kernel must be 0:serial alone")
        layout: dict[str, Any] = {"width": int(serials.max(initial=1))}
        arrays.update(support=serials.astype(np.int32) - 1, support_vectors=np.empty((0, 0)))
    else:
        X, layout = features(rows, {"width": max(rows.shape[1] - int(rows.indices.all()), 1)})
        arrays["support"] = np.arange(m, dtype=np.int32)  # The file keeps no row numbers.
        arrays.update(vector_fields(X))
        if kind == "linear" and not planes_are_too_large(X, len(arrays["n_support"])):
            planes = planes_of(X, arrays["dual_coef"], arrays["n_support"])
            arrays.update(zip(("plane_columns", "planes"), planes))
    if name != "OneClassSVM":
        layout["text_labels"] = False
    return {
        "estimator": name,
        "parameters": parameters,
        "kernel": {**dict(zip(KERNEL, (kind, 0.0, 3, 0.0))), **given},
        "n_rows": 0,
        "n_features": layout["width"],
        "any_width": True,
        "feature_names": [],
        "layout": {"format": "libsvm", "precomputed": kind == "precomputed", **layout},
        "certificates": [],
    }, arrays


def read_vectors(file: IO[str], header: Header, k: int, m: int) -> tuple[np.ndarray, SparseRows]:
    blocks = blocks_of(file, header.length + 1, need_last_end=True)  # Nothing else shows a cut.
    words, rows, lines = parse_rows(chain([(0, "\n")], blocks), k - 1)
    header.require(len(rows) == m, "total_sv", f"{len(rows)}, unless the file is cut short")
    if (coef := finite_numbers(words)) is None:
        at = next(i for i, word in enumerate(words) if finite_numbers([word]) is None)
        raise ValueError(f"line {lines[at // (k - 1)]}: {shown(words[at])} is not a finite number")
    return coef.reshape(m, k - 1).T, rows


def sort_classes(header: Header, k: int, arrays: dict[str, np.ndarray]) -> np.ndarray:
    """Add a classifier's arrays, with the classes in order. Returns the support vectors' order."""
    labels, counts = header.numbers("label", k), header.numbers("nr_sv", k)
    coef, (i, j) = arrays["dual_coef"], pairs(k)
    header.require(len(set(labels)) == k, "label", "all different")
    header.require(counts.sum() == coef.shape[1], "nr_sv", "counts that sum to total_sv")
    old = np.argsort(labels)  # Each class's place in the file.
    owner = np.repeat(np.argsort(old), counts)
    order = np.argsort(owner, kind="stable")

    # Row r of a support vector's coefficients is for the r-th of the classes other than its own.
    owner, row = owner[order], np.arange(k - 1)[:, None]
    other = row + (row >= owner)
    coef = coef[old[other] - (old[other] > old[owner]), order]
    coef *= np.where((old[other] > old[owner]) == (other > owner), 1, -1)

    table = np.zeros((k, k), int)
    table[i, j] = table[j, i] = np.arange(len(i))
    pair, turn = table[old[i], old[j]], np.where(old[i] < old[j], 1, -1)
    sign = -1 if k == 2 else 1
    arrays.update(dual_coef=sign * coef, intercept=sign * turn * arrays["intercept"][pair])
    arrays.update(classes=labels[old], n_support=counts[old].astype(np.int32))
    arrays.update(class_weight=np.ones(k), prob_a=np.empty(0), prob_b=np.empty(0))
    if "probA" in header.entries:
        A, B = (header.numbers(key, len(i))[pair] for key in ("probA", "probB"))
        arrays.update(prob_a=A, prob_b=turn * B)
    return order


def fit_an_int(values: np.ndarray) -> bool:
    return bool(((values == np.floor(values)) & (values >= -(2**31)) & (values < 2**31)).all())


def check_holds(model: Estimator, labels: Any) -> None:
    """Refuse what the format cannot hold. The model need not be fitted yet."""
    if type(model).__name__ not in TYPES.values():
        what = "a Twin SVM" if "Twin" in type(model).__name__ else type(model).__name__
        raise ValueError(f"LIBSVM's format cannot hold {what}, but only its own five models")
    fitted = getattr(model, "fitted_", None)
    if getattr(model, "scale", False) if fitted is None else fitted.scaling is not None:
        raise ValueError("LIBSVM's format cannot hold the scaling, and predictions need it")
    if model.task == "classifier":
        values = np.array(labels.tolist() if labels.dtype == object else labels)
        if values.dtype.kind not in "iuf" or not fit_an_int(values):
            raise ValueError("LIBSVM's format holds only labels that are whole numbers below 2^31")
        reduced = getattr(model, "max_basis", None) if fitted is None else fitted.is_reduced
        if reduced and len(np.unique(values)) > 2:
            raise ValueError(
                "LIBSVM's format cannot hold max_basis with more than two classes: there a row "
                "serves only its own class's pairs"
            )


def to_text(model: Estimator) -> str:
    """Every number has all its digits: LIBSVM writes only 8 for features, but reads any count."""
    fitted = model.fitted_
    check_holds(model, fitted.classes)
    kernel, k = fitted.kernel, len(fitted.n_support)
    rows, coef, counts = vectors_to_write(fitted)
    # LIBSVM's values are positive for the first class. Of two, ours are for the later, so it leads.
    classes = slice(None, None, -1 if k == 2 else 1)
    if k == 2:
        order = np.roll(np.arange(len(rows)), counts[1])
        rows, coef = rows[order], coef[:, order]
    header = {
        "svm_type": [key for key in TYPES if TYPES[key] == type(model).__name__],
        "kernel_type": [key for key in KERNELS if KERNELS[key] == kernel.kind],
        **{key: [getattr(kernel, key)] for key in KERNEL_KEYS.get(kernel.kind, ())},
        "nr_class": [max(k, 2)],
        "total_sv": [len(rows)],
        "rho": (-model.intercept_).tolist(),
    }
    if fitted.classes is not None:
        probA, probB = np.asarray(fitted.prob_a), np.asarray(fitted.prob_b) * (-1 if k == 2 else 1)
        header.update(label=list(map(int, fitted.classes[classes])), probA=probA.tolist())
        header.update(probB=probB.tolist(), nr_sv=counts[classes].tolist())
    lines = [[key, *values] for key, values in header.items() if values] + [["SV"]]
    base = 0 if kernel.kind == "precomputed" else (fitted.layout or {}).get("base", 1)
    for i, weights in enumerate(coef.T.tolist()):
        span = slice(rows.indptr[i], rows.indptr[i + 1])
        entries = dict(zip((rows.indices[span] + base).tolist(), rows.data[span].tolist()))
        if i == 0:  # Zeros at both ends tell a reader where the indices start and stop.
            entries = {base: 0, base + rows.shape[1] - 1: 0, **entries}
        lines.append([*weights, *(f"{j}:{value}" for j, value in sorted(entries.items()))])
    return "".join(" ".join(map(str, line)) + "\n" for line in lines)


def vectors_to_write(fitted: Fitted) -> tuple[SparseRows, np.ndarray, np.ndarray]:
    """The rows, their coefficients, and how many rows each class has."""
    coef, counts, d, kernel = fitted.dual_coef, fitted.n_support, fitted.shape[1], fitted.kernel
    if kernel.kind == "precomputed":
        serials = np.array((fitted.layout or {}).get("serials") or range(1, d + 1))
        return as_sparse(serials[fitted.support, None]), coef, counts
    X = as_sparse(fitted.support_vectors)
    # LIBSVM sums coef * K(vector, x), which on unscaled data can lose every digit of w . phi(x).
    diagonal = squared_lengths(X)
    if kernel.kind == "poly":
        diagonal = (kernel.gamma * diagonal + kernel.coef0) ** kernel.degree
    size = np.abs(coef).max(axis=0) @ diagonal
    if fitted.planes is None or size < (1e9 if kernel.kind == "linear" else 1e13):
        return X, coef, counts
    if kernel.kind == "poly":
        raise ValueError(
            "LIBSVM's format cannot hold this polynomial model: so far from the origin, its sum "
            "over the support vectors would be mostly rounding error. Centre the columns first"
        )
    # Each w is written as a vector of its pair's earlier class, with the coefficient 1.
    W, columns = as_sparse(fitted.planes), fitted.features.columns
    i, j = pairs(max(len(counts), 2))
    indices = W.indices if columns is None else columns[W.indices]
    rows = SparseRows(W.data, indices, W.indptr, (len(W), d))
    return rows, np.eye(len(coef))[:, j - 1], np.bincount(i, minlength=len(counts))
