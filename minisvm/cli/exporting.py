"""The command `export`."""

from __future__ import annotations

import os
from argparse import Namespace
from dataclasses import replace

import numpy as np

from .. import exporters
from ..exporters.precision import rounded
from ..formats.model_file import load
from .terminal import blame, check_output, read, report
from .using import Predictor


def export(args: Namespace) -> None:
    if args.data is not None and not args.float32:
        raise ValueError("DATA shows what --float32 changes; add that flag, or leave DATA out")
    check_output(args.out, args.model, *([] if args.data is None else [args.data]))
    model = load(args.model)
    data = None if args.data is None else read(args, like=model)
    exporters.export(model, args.out, float32=args.float32)
    lines = [f"Saved to {args.out} ({os.path.getsize(args.out):,} bytes)"]
    if data is not None:
        with blame(args.data, data.lines):
            lines.append(changes(model, data.X))
    report(args, args.out, lines)


def changes(model: Predictor, X: object) -> str:
    """What float32 does to the predictions on X."""
    model.fitted_ = replace(model.fitted_, any_width=True)
    before = model.predict(X)
    model.fitted_ = rounded(model.fitted_)
    after = model.predict(X)
    line = f"float32 changes {np.count_nonzero(before != after)} of {len(before)} predictions"
    if model.task == "regressor":
        line += f", by at most {np.abs(before - after).max():.3g}"
    return line
