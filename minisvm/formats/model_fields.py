"""From a fitted model to named fields, and back.

The names and meanings of the fields are a promise. When the record changes, this file changes so
that the fields need not. A field that version 1 lacks has a default that means what version 1 did.
"""

from __future__ import annotations

import datetime
from decimal import Decimal
from typing import Any

import numpy as np

from ..engine.kernels import NAMES, Kernel
from ..engine.kernels.features import Features
from ..engine.rows.scaling import Scaling
from ..engine.rows.sparse import Rows, SparseRows
from ..estimators.base import ESTIMATORS, Estimator
from ..estimators.checks import check_params, number, whole
from ..estimators.fitted import Fitted
from ..qp import Certificate, Status
from .model_checks import check_arrays, check_layout, require

Fields = tuple[dict[str, Any], dict[str, np.ndarray]]  # A header that JSON can hold, and arrays.

ARRAYS = (  # Those that the record holds under the same name, if it has them.
    *("support", "n_support", "dual_coef", "intercept", "n_iter", "planes"),
    *("classes", "class_weight", "prob_a", "prob_b", "costs", "margin", "epsilon", "multipliers"),
)
SPARSE = ("sparse_data", "sparse_indices", "sparse_indptr")
SCALING = ("scale_columns", "scale_factor", "scale_middle")
FEATURES = ("plane_columns", "plane_axes", "plane_centre")
CERTIFICATE = tuple(name for name in Certificate._fields if name != "primal_residual")
KERNEL = ("kind", "gamma", "degree", "coef0")
TAGS: dict[str, tuple[type, Any, Any]] = {  # What JSON lacks: the type, to text, and back.
    "float": (float, str, float),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (Decimal, str, Decimal),
    "datetime": (datetime.datetime, str, datetime.datetime.fromisoformat),
    "date": (datetime.date, str, datetime.date.fromisoformat),
    "time": (datetime.time, str, datetime.time.fromisoformat),
}


def describe(model: Estimator) -> Fields:
    model.check_params()
    fitted = model.fitted_
    parameters = model.get_params(deep=False)
    if hasattr(parameters.get("random_state"), "permutation"):
        parameters["random_state"] = None  # A generator has moved on since the fit.
    found = {name: getattr(fitted, name) for name in ARRAYS}
    found.update(zip(FEATURES, fitted.features))
    found.update(zip(SCALING, fitted.scaling or ()))
    vectors = fitted.support_vectors
    if isinstance(vectors, SparseRows):
        found.update(zip(SPARSE, (vectors.data, vectors.indices, vectors.indptr)))
    else:
        found["support_vectors"] = vectors
    arrays = {name: np.asarray(array) for name, array in found.items() if array is not None}
    header = {
        "estimator": type(model).__name__,
        "parameters": {name: encode(value) for name, value in parameters.items()},
        "kernel": {name: getattr(fitted.kernel, name) for name in KERNEL},
        "n_rows": int(fitted.shape[0]),
        "n_features": int(fitted.shape[1]),
        "any_width": fitted.any_width,
        "time_unit": fitted.time_unit,
        "feature_names": list(fitted.feature_names),
        "layout": fitted.layout,
        "voting": fitted.voting,
        "scale_keeps_others": fitted.scaling is not None and fitted.scaling.keeps_others,
        "certificates": [
            {name: encode(getattr(certificate, name)) for name in CERTIFICATE}
            for certificate in fitted.certificates
        ],
    }
    if "classes" in arrays and (classes := arrays["classes"]).dtype.hasobject:  # It would pickle.
        header["classes"] = {"dtype": classes.dtype.kind, "values": list(map(encode, classes))}
        del arrays["classes"]
    return {**header, "arrays": list(arrays)}, arrays


def assemble(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Estimator:
    parameters = {name: decode(value) for name, value in header["parameters"].items()}
    model = ESTIMATORS[header["estimator"]](**parameters)
    model.check_params()
    d = header["n_features"]
    require(whole(header["n_rows"], 0) and whole(d, 1), "n_rows or n_features")
    shape = (header["n_rows"], d)
    kernel = Kernel(**{name: header["kernel"][name] for name in KERNEL})
    require(kernel.kind in NAMES and number(kernel.gamma), "kernel")
    check_params(kernel._asdict())
    if "classes" in header:
        labels = header["classes"]
        arrays["classes"] = np.array(list(map(decode, labels["values"])), labels["dtype"])
    voting = header.get("voting", "value" if header["estimator"] == "TwinSVC" else "sign")
    certificates = tuple(certificate(fields, kernel) for fields in header["certificates"])
    bases = {each.basis for each in certificates} - {None}
    require(not bases or all(c.basis == len(arrays["support"]) for c in certificates), "basis")
    check_arrays(model.task, voting, kernel, shape, arrays, reduced=bool(bases))
    names, layout = header["feature_names"], header["layout"]
    require(len(names) in (0, d) and all(isinstance(name, str) for name in names), "feature_names")
    require(layout is None or (isinstance(layout, dict) and layout.get("width") == d), "layout")
    if layout is not None:
        check_layout(layout)
        require(not names or layout.get("names", True), "the layout's names")
    unit = header.get("time_unit")
    require(unit is None or (isinstance(unit, str) and np.dtype(unit).kind in "mM"), "time_unit")
    scaling = None
    if SCALING[0] in arrays:
        columns, factor, middle = arrays[SCALING[0]], arrays[SCALING[1]], arrays.get(SCALING[2])
        scaling = Scaling(columns, factor, middle, bool(header.get("scale_keeps_others")))
    held: dict[str, Any] = {name: arrays[name] for name in ARRAYS if name in arrays}
    model.fitted_ = Fitted(
        kernel=kernel,
        shape=shape,
        support_vectors=support_vectors(arrays, d),
        certificates=certificates,
        scaling=scaling,
        features=Features(*map(arrays.get, FEATURES)),
        voting=voting,
        feature_names=tuple(names),
        any_width=bool(header["any_width"]),
        time_unit=unit,
        layout=layout,
        **held,
    )
    return model


def certificate(fields: dict[str, Any], kernel: Kernel) -> Certificate:
    values = {name: decode(value) for name, value in fields.items()}
    values["status"] = Status(values["status"])
    return Certificate(**{"convexity": kernel.convexity or "assumed", **values})


def support_vectors(arrays: dict[str, np.ndarray], d: int) -> Rows:
    if "support_vectors" in arrays:
        return arrays["support_vectors"]
    data, indices, indptr = (arrays[name] for name in SPARSE)
    require(indptr[0] == 0 and indptr[-1] == len(data) and all(np.diff(indptr) >= 0), SPARSE[2])
    rows = SparseRows(data, indices, indptr, (len(indptr) - 1, d))
    require(((np.diff(indices) > 0) | (np.diff(rows.row_of_entry) > 0)).all(), SPARSE[1])
    return rows


def encode(value: Any) -> Any:
    """A label or a parameter, as JSON can hold it."""
    plain = value.item() if isinstance(value, np.generic) else value
    if isinstance(plain, dict):
        return {"dict": [[encode(key), encode(item)] for key, item in plain.items()]}
    if isinstance(plain, (tuple, list)):
        return {"tuple": [encode(item) for item in plain]}
    if (
        plain is None
        or isinstance(plain, (int, str))
        or (type(plain) is float and abs(plain) < np.inf)
    ):
        return plain
    for tag, (kind, write, read) in TAGS.items():
        if isinstance(plain, kind) and (kind is float or read(write(plain)) == plain):
            return {tag: write(plain)}
    raise ValueError(f"{value!r} cannot be saved without pickle; use numbers, text or dates")


def decode(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag == "tuple":
        return tuple(map(decode, content))
    return {decode(k): decode(v) for k, v in content} if tag == "dict" else TAGS[tag][2](content)
