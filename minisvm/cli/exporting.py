"""The command `export`."""

from __future__ import annotations

import os
from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np

from .. import exporters
from ..engine.rows.sparse import SparseRows
from ..estimators.fitted import Fitted
from ..exporters.about import Subject
from ..exporters.precision import TOLERANCE, centre_of, float_error, shifted, weights_can_be_single
from ..exporters.program import program_for
from ..exporters.tables import with_loops
from ..exporters.to_c import c_type
from ..formats.model_file import load
from .terminal import blame, check_output, read, report
from .using import Predictor

BYTES = {"float": 4, "double": 8, "int": 4}
BYTES_ON_AVR = {"float": 4, "double": 4, "int": 2}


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
        with blame(args.data, data.lines):
            lines.append(changes(model, data.X))
    report(args, args.out, lines)


def on_devices(subject: Subject, float32: bool) -> list[str]:
    """The memory that the tables of a C file take, and the arithmetic that it needs."""
    fitted, values = subject.fitted, subject.values
    constants = program_for(with_loops(values, in_fours=True)).constants.values()
    usual, on_avr = (
        sum(table.size * sizes[c_type(table)] for table in constants if np.ndim(table))
        for sizes in (BYTES, BYTES_ON_AVR)
    )
    if float_error(fitted, values, everywhere=True) > TOLERANCE:
        lines = [f"Tables: {usual:,} bytes. The model needs a double of 64 bits, which AVR lacks"]
    else:
        lines = [f"Tables: {usual:,} bytes on the device, or {on_avr:,} on AVR"]
    if values["SINGLE"]:
        error = float_error(fitted, values, everywhere=False)
        lines.append(f"The kernel's arithmetic is float, with a relative error near {error:.0e}")
    elif float32:
        lines.append("The kernel's arithmetic stays double, since a float has too few digits")
    return lines


def changes(model: Predictor, X: object) -> str:
    """What rounding the tables to float32 does to the predictions on X."""
    model.fitted_ = replace(model.fitted_, any_width=True)
    before = model.predict(X)
    model.fitted_ = rounded(model.fitted_)
    after = model.predict(X)
    line = f"float32 changes {np.count_nonzero(before != after)} of {len(before)} predictions"
    if model.task == "regressor":
        line += f", by at most {np.abs(before - after).max():.3g}"
    return line


def rounded(fitted: Fitted) -> Fitted:
    """The record with the support vectors and the weights of the float32 export."""
    if fitted.planes is not None:
        return replace(fitted, planes=single(fitted.planes))
    centre = centre_of(fitted.kernel, fitted.support_vectors)
    vectors = shifted(single(shifted(fitted.support_vectors, -centre)), centre)
    weights = single(fitted.dual_coef) if weights_can_be_single(fitted) else fitted.dual_coef
    return replace(fitted, support_vectors=vectors, dual_coef=weights)


def single(table: Any) -> Any:
    if isinstance(table, SparseRows):
        return SparseRows(single(table.data), table.indices, table.indptr, table.shape)
    return table.astype(np.float32).astype(float)
