"""A fitted model as one file of C or plain Python, which predicts without minisvm or NumPy.

`prediction.py` describes the prediction once. `tables.py` gives its constants, `program.py` cuts
it down to what one model needs, and `to_c.py` and `to_python.py` print it.
"""

from pathlib import PurePath

import numpy as np

from ..estimators.base import Estimator
from ..formats.atomic import write_whole
from ..formats.text import FilePath
from .program import Subject
from .tables import never_empty, values_of
from .to_c import c_source
from .to_python import python_source

MOST_INPUTS = 2**24  # An exported model takes dense rows, and such a row is 128 MB.


def export(model: Estimator, path: FilePath, *, float32: bool = False) -> None:
    """Write `model` as C99 if `path` ends in .c, or as Python if it ends in .py.

    With `float32`, the large tables of a C file take half the memory, and its kernel computes
    in float.
    """
    if not isinstance(model, Estimator):
        raise TypeError(f"model must be a minisvm estimator, got {type(model).__name__}")
    stem, extension = PurePath(path).stem, PurePath(path).suffix.lower()
    if extension not in (".c", ".py"):
        raise ValueError(f"{path}: the name must end in .c or .py, to pick the language")
    if float32 and extension == ".py":
        raise ValueError("float32 is for C only, since every float in Python is a double")
    subject = subject_of(model, float32)
    source = c_source(subject, stem) if extension == ".c" else python_source(subject)
    write_whole(path, source.encode())


def subject_of(model: Estimator, float32: bool) -> Subject:
    fitted = never_empty(model.fitted_)
    if callable(fitted.kernel.kind) or fitted.kernel.kind == "precomputed":
        kind = "callable" if callable(fitted.kernel.kind) else "precomputed"
        raise ValueError(f"a {kind} kernel cannot be exported; use linear, poly, rbf or sigmoid")
    if fitted.shape[1] > MOST_INPUTS:
        limit = f"an export takes dense rows of at most {MOST_INPUTS:,} inputs"
        raise ValueError(f"{limit}, but this model has {fitted.shape[1]:,}")
    by_pair = getattr(model, "decision_function_shape", "ovr") == "ovo"
    with np.errstate(over="ignore"):  # Look for the infinities: WebAssembly flags no overflow.
        values = values_of(fitted, model.task, by_pair, float32)
    tables = (value for value in values.values() if isinstance(value, np.ndarray))
    if any(table.dtype == np.float32 and np.isinf(table).any() for table in tables):
        raise ValueError("this model has numbers that are too large for float32")
    return Subject(type(model).__name__, fitted, values)
