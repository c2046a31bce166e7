"""The `train` command."""

from __future__ import annotations

import math
from argparse import Namespace
from collections.abc import Callable

import numpy as np

from ..engine.progress import Callback, Progress
from ..estimators.base import Estimator
from ..estimators.kernel_model import KernelModel
from ..estimators.linear import LinearSVC
from ..estimators.twin import TwinModel
from ..formats.text import Dataset
from .models import finish, prepare, summary
from .searching import validate
from .terminal import blame, check_output, progress_bar


def train(args: Namespace) -> None:
    if args.folds:
        return validate(args)
    check_output(args.model, args.data)
    for flag in ("score", "groups"):
        if getattr(args, flag):
            raise ValueError(f"--{flag} is for cross-validation; add -v 5, or use tune")
    model, data = prepare(args)
    with blame(args.data, data.lines), progress_bar(args, "training") as draw:
        if draw and isinstance(model, KernelModel):
            model.fit(data.X, data.y, callback=follower(draw, model, data))
        else:
            model.fit(data.X, data.y)
    finish(args, model, data, summary(model, data))


def follower(draw: Callable[[float, float], None], model: Estimator, data: Dataset) -> Callback:
    """A callback for `fit`. The violation falls about geometrically, so the bar follows its log."""
    k = len(np.unique(np.asarray(data.y))) if model.task == "classifier" else 2
    total = k * (k - 1) // (1 if isinstance(model, TwinModel) else 2)
    total = k if isinstance(model, LinearSVC) and k > 2 else total
    done, furthest, share = -1, 0.0, 0.0

    def follow(step: Progress) -> None:
        nonlocal done, furthest, share
        if step.n_iter == 1:
            done, furthest, share = done + 1, 1e-9, 0.0
        left = math.log(max(step.kkt_violation / max(step.tol, 1e-300), 1))
        furthest = max(furthest, left)
        share = max(share, 1 - left / furthest)
        draw(done + share, total)

    return follow
