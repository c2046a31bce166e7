"""Platt's curves for all the pairs. A fold is a pair with other weights, so folds batch too."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..probability import FOLDS, deal, fit_sigmoid
from .pair_duals import Machines, Pairs
from .pair_rows import Classes


def platt_curves(
    classes: Classes, train: Callable[[Pairs], Machines], random_state: Any
) -> np.ndarray:
    """A and B for each pair, as `calibrate` finds them. Where A is not below 0, ask that instead.

    It is 0 for a pair that is too large for a batch, too small for folds, or was not certified.
    """
    data = classes.data
    held_out = np.empty((FOLDS, len(data.y)))
    for rows in map(classes.members, range(len(classes.sizes))):
        held_out[:, rows] = deal(data.copies[rows], random_state)
    has_folds = np.bincount(data.y, data.copies) >= FOLDS
    curves = np.zeros((len(classes.pair_sizes), 2))
    for numbers in classes.batches(copies=FOLDS):
        numbers = numbers[has_folds[classes.earlier[numbers]] & has_folds[classes.later[numbers]]]
        if not numbers.size:
            continue
        rows, y, weight = classes.padded(numbers)
        shares = held_out[:, rows] * (weight > 0)  # Shape (folds, pairs, rows).
        fold_weights = np.concatenate((1 - shares) * weight)
        machines = train(Pairs(np.tile(rows, (FOLDS, 1)), np.tile(y, (FOLDS, 1)), fold_weights))
        f = machines.f.reshape(shares.shape)
        solved = np.reshape([proof is not None for proof in machines.certificates], (FOLDS, -1))
        for k in np.flatnonzero(solved.all(axis=0)):
            fold, column = np.nonzero(shares[:, k])
            row = rows[k, column]
            share = shares[fold, k, column]
            frequency = share * data.sample_weight[row]
            frequency *= share @ data.copies[row] / frequency.sum()
            curves[numbers[k]] = fit_sigmoid(f[fold, k, column], y[k, column], frequency)
    return curves
