"""Model files: a zip archive of `header.json` and NumPy arrays, described in docs/model-files.md.

Nothing in a file is ever run, and every field is checked before the model is handed out.

The names and meanings of the fields are a promise. When the record changes, this file changes so
that the fields need not. A field that version 1 lacks has a default that means what version 1 did.
"""

import datetime
import io
import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import IO, Any

import numpy as np

from ..engine.kernels import NAMES, Kernel
from ..engine.kernels.features import Features
from ..engine.rows.scaling import Scaling
from ..engine.rows.sparse import Rows, SparseRows
from ..estimators.base import ESTIMATORS, Estimator
from ..estimators.checks import check_params, number, whole
from ..estimators.fitted import Fitted
from ..qp import Certificate, Status
from . import libsvm_model
from .atomic import write_whole
from .model_checks import KERNEL, SPARSE, Fields, check_arrays, check_layout, require, vector_fields
from .text import FilePath, as_text, reading

FORMAT, VERSION, HEADER = "minisvm model", 3, "header.json"
ANY_SIZE = 2**26  # Bytes that any file may unpack to, and how many more for each of its own:
MOST_GROWTH = 250  # `pack` shrinks even zeros by under 230 times.
ARRAYS = (  # Those that the record holds under the same name, if it has them.
    *("support", "n_support", "dual_coef", "intercept", "n_iter", "planes"),
    *("classes", "class_weight", "prob_a", "prob_b", "costs", "margin", "epsilon", "multipliers"),
)
SCALING = ("scale_columns", "scale_factor", "scale_middle")
FEATURES = ("plane_columns", "plane_axes", "plane_centre")
CERTIFICATE = tuple(name for name in Certificate._fields if name != "primal_residual")
TAGS: dict[str, tuple[type, Any, Any]] = {  # What JSON lacks: the type, to text, and back.
    "float": (float, str, float),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (Decimal, str, Decimal),
    "datetime": (datetime.datetime, str, datetime.datetime.fromisoformat),
    "date": (datetime.date, str, datetime.date.fromisoformat),
    "time": (datetime.time, str, datetime.time.fromisoformat),
}


def save(model: Estimator, path: FilePath, *, libsvm: bool = False) -> None:
    """Write a fitted model to exactly `path`, whole or not at all; in LIBSVM's format if asked."""
    name = type(model).__name__
    if not isinstance(model, Estimator):
        raise ValueError(f"model must be one of minisvm's estimators, got {name}")
    if ESTIMATORS[name] is not type(model):
        raise ValueError(f"a file names its model's class, and another class is called {name}")
    if callable(model.fitted_.kernel.kind) or callable(getattr(model, "kernel", None)):
        raise ValueError(
            "a callable kernel cannot be saved: it is code, and loading a model never runs code. "
            "Use a named kernel, or pass its values with kernel='precomputed'"
        )
    write_whole(path, libsvm_model.to_text(model).encode() if libsvm else pack(*describe(model)))


def load(path: FilePath) -> Any:
    """The model in a file that `save` or LIBSVM wrote. Any other file raises a ValueError."""
    with reading(path) as file:
        if file.peek(2).startswith(b"PK"):
            fields = unpack(file if file.seekable() else io.BytesIO(file.read()))
        else:
            with as_text(file) as text:
                fields = libsvm_model.parse(text)
        if isinstance(name := fields[0].get("estimator"), str) and name not in ESTIMATORS:
            raise ValueError(f"no model is called {name!r}; if the class is yours, import it first")
        with damage():
            return assemble(*fields)


def pack(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> bytes:
    buffer, header = io.BytesIO(), {"format": FORMAT, "version": VERSION, **header}
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open(HEADER, "w") as member:
            member.write(json.dumps(header, allow_nan=False).encode())
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
    return buffer.getvalue()


def unpack(file: IO[bytes]) -> Fields:
    room = ANY_SIZE + MOST_GROWTH * file.seek(0, os.SEEK_END)
    with damage():
        archive = zipfile.ZipFile(file)
    if (size := sum(member.file_size for member in archive.infolist())) > room:
        raise ValueError(f"it would unpack to {size:,} bytes; a model this size has under {room:,}")
    with damage():
        header = read_member(archive, HEADER) if HEADER in archive.namelist() else None
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise ValueError("not a model file: it is a zip archive with no minisvm header")
    if header.get("version") not in range(1, VERSION + 1):
        limit = f"this minisvm reads only up to version {VERSION}; upgrade minisvm"
        raise ValueError(f"the file has format version {header.get('version')!r}, but {limit}")
    with damage():
        return header, {name: read_member(archive, f"{name}.npy") for name in {*header["arrays"]}}


def read_member(archive: zipfile.ZipFile, name: str) -> Any:
    """The header or an array."""
    info = archive.getinfo(name)
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is not packed by deflate")  # zipfile bounds no other method.
    with archive.open(info) as member:
        if name == HEADER:
            content = json.loads(member.read(info.file_size))
        else:
            content = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # Reading a member to its end is also what verifies its checksum.
            raise ValueError(f"{name} goes on after its array")
    return content


@contextmanager
def damage() -> Iterator[None]:
    """zipfile, zlib, json and NumPy each have many errors of their own; callers get one."""
    try:
        yield
    except Exception as error:
        detail = f"missing: {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"the model file is damaged or cut short ({detail})") from None


def describe(model: Estimator) -> Fields:
    model.check_params()
    fitted = model.fitted_
    parameters = model.get_params(deep=False)
    if hasattr(parameters.get("random_state"), "permutation"):
        parameters["random_state"] = None  # A generator has moved on since the fit.
    found = {name: getattr(fitted, name) for name in ARRAYS}
    found.update(zip(FEATURES, fitted.features))
    found.update(zip(SCALING, fitted.scaling or ()))
    found.update(vector_fields(fitted.support_vectors))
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
    is_finite = type(plain) is float and abs(plain) < np.inf
    if plain is None or isinstance(plain, (int, str)) or is_finite:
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
