"""From a fitted model to named fields, and back.

The names and meanings of the fields are a promise. When a model's attributes change, this file
changes so that the fields need not.
"""

from __future__ import annotations

import datetime
from decimal import Decimal
from typing import Any

import numpy as np

from .. import estimators
from ..estimators.checks import check_params, number, whole
from ..estimators.decision import Decision
from ..estimators.scaling import Scaling
from ..kernels.functions import NAMES, Kernel
from ..kernels.sparse import Rows, SparseRows
from ..qp import Certificate, Status

Fields = tuple[dict[str, Any], dict[str, np.ndarray]]  # A header that JSON can hold, and arrays.

ATTRIBUTES = {  # The arrays that a model holds just as they are stored, if it has them.
    "support": "support_",
    "n_support": "n_support_",
    "dual_coef": "dual_coef_",
    "intercept": "intercept_",
    "n_iter": "n_iter_",
    "classes": "classes_",
    "class_weight": "class_weight_",
    "prob_a": "probA_",
    "prob_b": "probB_",
    "margin": "margin_",
    "epsilon": "epsilon_",
    "planes": "_planes",
    "plane_columns": "_columns",
}
SPARSE = ("sparse_data", "sparse_indices", "sparse_indptr")
SCALING = ("scale_columns", "scale_factor", "scale_middle")
KERNEL = ("kind", "gamma", "degree", "coef0")
CERTIFICATE = ("objective", "kkt_violation", "duality_gap", "tol")
TAGS: dict[str, tuple[type, Any, Any]] = {  # What JSON lacks: the type, to text, and back.
    "float": (float, str, float),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (Decimal, str, Decimal),
    "datetime": (datetime.datetime, str, datetime.datetime.fromisoformat),
    "date": (datetime.date, str, datetime.date.fromisoformat),
    "time": (datetime.time, str, datetime.time.fromisoformat),
}


def describe(model: Any) -> Fields:
    parameters, vectors = model.get_params(), model.support_vectors_
    if hasattr(parameters.get("random_state"), "permutation"):
        parameters["random_state"] = None  # A generator has moved on since the fit.
    check_params(parameters)
    found = {name: getattr(model, attribute, None) for name, attribute in ATTRIBUTES.items()}
    if isinstance(vectors, SparseRows):
        found.update(zip(SPARSE, (vectors.data, vectors.indices, vectors.indptr)))
    else:
        found["support_vectors"] = vectors
    if (scaling := model._scaling) is not None:
        found.update(zip(SCALING, (scaling.columns, scaling.factor, scaling.middle)))
    arrays = {name: np.asarray(array) for name, array in found.items() if array is not None}
    header = {
        "estimator": type(model).__name__,
        "parameters": {name: encode(value) for name, value in parameters.items()},
        "kernel": {name: getattr(model._kernel, name) for name in KERNEL},
        "n_rows": int(model.shape_fit_[0]),
        "n_features": int(model.n_features_in_),
        "any_width": model._any_width,
        "feature_names": list(getattr(model, "feature_names_in_", ())),
        "layout": getattr(model, "layout_", None),
        "certificates": [
            {"status": c.status.value, **{name: encode(getattr(c, name)) for name in CERTIFICATE}}
            for c in model.certificates_
        ],
    }
    if "classes" in arrays and (classes := arrays["classes"]).dtype.hasobject:  # It would pickle.
        header["classes"] = {"dtype": classes.dtype.kind, "values": list(map(encode, classes))}
        del arrays["classes"]
    return {**header, "arrays": list(arrays)}, arrays


def encode(value: Any) -> Any:
    """A label or a parameter, as JSON can hold it."""
    plain = value.item() if isinstance(value, np.generic) else value
    if isinstance(plain, dict):
        return {"dict": [[encode(key), encode(item)] for key, item in plain.items()]}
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
    return {decode(k): decode(v) for k, v in content} if tag == "dict" else TAGS[tag][2](content)


def assemble(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Any:
    name, d = header["estimator"], header["n_features"]
    require(name in estimators.__all__, "estimator")
    require(whole(header["n_rows"], 0) and whole(d, 1), "n_rows or n_features")
    model = getattr(estimators, name)(**{k: decode(v) for k, v in header["parameters"].items()})
    kernel = Kernel(**{name: header["kernel"][name] for name in KERNEL})
    require(kernel.kind in NAMES and number(kernel.gamma), "kernel")
    check_params(model.get_params())
    check_params({**kernel._asdict(), "kernel": kernel.kind, "scale": False})
    if "classes" in header:
        labels = header["classes"]
        arrays["classes"] = np.array(list(map(decode, labels["values"])), labels["dtype"])
    check_arrays(model, kernel.kind, d, arrays)

    model._kernel, model._planes, model._columns, model._scaling = kernel, None, None, None
    for name in ATTRIBUTES.keys() & arrays.keys():
        setattr(model, ATTRIBUTES[name], arrays[name] if arrays[name].ndim else arrays[name].item())
    if SCALING[0] in arrays:
        model._scaling = Scaling(arrays[SCALING[0]], arrays[SCALING[1]], arrays.get(SCALING[2]))
    model.support_vectors_ = support_vectors(arrays, d)
    model.shape_fit_, model.n_features_in_ = (header["n_rows"], d), d
    model.certificates_ = [
        Certificate(Status(c["status"]), **{name: decode(c[name]) for name in CERTIFICATE})
        for c in header["certificates"]
    ]
    model.fit_status_ = int(not all(c.converged for c in model.certificates_))
    if header["any_width"]:
        model._any_width = True
    if names := header["feature_names"]:
        require(len(names) == d and all(isinstance(name, str) for name in names), "feature_names")
        model.feature_names_in_ = np.array(names, object)
    if (layout := header["layout"]) is not None:
        require(isinstance(layout, dict) and layout.get("width") == d, "layout")
        model.layout_ = layout
    model._decision = Decision(model)
    return model


def support_vectors(arrays: dict[str, np.ndarray], d: int) -> Rows:
    if "support_vectors" in arrays:
        return arrays["support_vectors"]
    data, indices, indptr = (arrays[name] for name in SPARSE)
    require(indptr[0] == 0 and indptr[-1] == len(data) and all(np.diff(indptr) >= 0), SPARSE[2])
    rows = SparseRows(data, indices, indptr, (len(indptr) - 1, d))
    require(((np.diff(indices) > 0) | (np.diff(rows.row_of_entry) > 0)).all(), SPARSE[1])
    return rows


def check_arrays(model: Any, kernel: str, d: int, arrays: dict[str, np.ndarray]) -> None:
    """Each array that this model needs is there, and has its type, its shape and its range."""
    unchecked = set(arrays)

    def check(name: str, kinds: str, *shape: int, below: float = np.inf) -> int:
        array = arrays[name]
        shape = tuple(len(array) if size < 0 else size for size in shape)
        require(array.dtype.kind in kinds and array.shape == shape, name)
        if kinds == "i":
            require(((array >= 0) & (array < below)).all(), name)
        elif kinds == "f" and name != "margin":
            require(array.itemsize == 8 and np.isfinite(array).all(), name)
        unchecked.discard(name)
        return array.size

    classifier, each = model._estimator_type == "classifier", 1 + hasattr(model, "plane_values")
    k = check("classes", "biufcmMOSTUV", -1) if classifier else 2
    require(k >= 2, "classes")
    pairs = k * (k - 1) // 2
    m = check("support", "i", -1, below=d if kernel == "precomputed" else np.inf)
    check("n_support", "i", k if classifier else 1)
    require(arrays["n_support"].sum() == m, "n_support")
    check("dual_coef", "f", each * (k - 1), m)
    check("intercept", "f", each * pairs)
    check("n_iter", "i", *[-1] * classifier)
    if classifier:
        check("class_weight", "f", k)
        check("prob_b", "f", check("prob_a", "f", pairs if arrays["prob_a"].size else 0))
    if "margin" in arrays:
        check("margin", "f", *[pairs] * (k > 2))
    if "epsilon" in arrays:
        check("epsilon", "f")
    if "support_vectors" in arrays:
        check("support_vectors", "f", *((0, 0) if kernel == "precomputed" else (m, d)))
    else:
        check("sparse_indices", "i", check("sparse_data", "f", -1), below=d)
        check("sparse_indptr", "i", m + 1)
    if kernel == "linear":
        width = check("plane_columns", "i", -1, below=d) if "plane_columns" in arrays else d
        check("planes", "f", each * pairs, width)
    if "scale_columns" in arrays:
        width = check("scale_factor", "f", check("scale_columns", "i", -1, below=d))
        if "scale_middle" in arrays:
            check("scale_middle", "f", width)
    for name in {"plane_columns", "scale_columns"} & arrays.keys():
        require((np.diff(arrays[name]) > 0).all(), name)
    require(not unchecked, " and ".join(sorted(unchecked)))


def require(holds: Any, name: str) -> None:
    if not holds:
        raise ValueError(f"{name} does not fit the rest")
