"""Which rows each stage of tuning uses, so that the score is fair and the wait is short."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..engine.rows.scaling import winsorised
from ..engine.rows.sparse import Rows, SparseRows
from ..estimators.base import Estimator
from ..estimators.probability import shuffled
from .axes import Params
from .sample import Sample, Split, assign_folds, group_numbers
from .scoring import Score
from .study import Fold

FEWEST_ROWS = 10
FEWEST_OF_A_CLASS = 3  # One to set aside, one to test in the search, and one to train on.
HELD_OUT_PARTS = 5  # One part is set aside,
MOST_HELD_OUT = 20_000  # or about this many rows, which measure an accuracy to 0.003.
SEARCH_ROWS = 5000  # A walk on this many takes seconds, and on more it ends in much the same place.
RARE_SHARE = 0.5  # Of the search's rows, shared out evenly so that no class is too thin to score.
STRAY_SHARE = 0.0005  # Of the rows at each end, and at least one, that can be outliers,
STRAY_DISTANCE = 3  # if they lie this many times the range of the others beyond that range.
MOST_STRAYS = 0.05  # Of a class.
FEW_COPIES = 0.02  # Of the rows. Fewer cannot flatter a score by much.
BY_CHANCE = 0.05  # A row that is this likely to occur twice is not taken for a copy.
MOST_WORK = 1e10  # Rows times support vectors: about half a minute's fit on a narrow table.
COLUMNS_PER_EXP = 50  # A product of this many columns takes as long as the rest of a kernel value.
BASIS_WORK = 1.5e8  # Rows times basis rows: about as long a fit, for two classes.
BASIS_RANGE = 250, 1000  # Fewer rows cost accuracy, and more gain little.
MOST_HELD = 50_000_000  # Kernel values that a Twin model may hold: 400 MB.
LEAST_TWIN_BASIS = 100
SCORING_ROWS = 50_000  # With a basis, more rows than this hardly change a model's score.


def stray_rows(sample: Sample) -> np.ndarray:
    """The few rows that lie so far out that they would decide the fit or the score.

    A target can, and so can a feature unless the kernel is RBF, to which a far row is just unlike
    the others. Rows that make up much of their class are not outliers but what marks that class.
    """
    used = sample.weight > 0
    columns = [sample.y] if sample.classes is None else []
    if sample.has_columns and sample.kernel != "rbf":
        columns += sample.columns("number", "date").values()
    strays = np.zeros(len(sample), bool)
    for values in columns:
        known = used & ~np.isnan(values)
        if known.any():
            strays[known] |= far_out(values[known])
    strata = sample.strata
    few = np.bincount(strata, strays) <= MOST_STRAYS * np.bincount(strata, used)
    return strays & few[strata]


def far_out(values: np.ndarray) -> np.ndarray:
    kept = winsorised(values, STRAY_SHARE)
    return (np.abs(values - kept) > STRAY_DISTANCE * np.ptp(kept)) & (np.ptp(kept) > 0)


def copy_groups(sample: Sample) -> np.ndarray | None:
    """Groups that keep the copies of a row together; None unless many rows are copies.

    Where columns take few values, equal rows are chance, and new rows will repeat old ones too.
    Columns that depend on each other make chance look small, so copies must also agree in y.
    """
    X, n = sample.cells, len(sample)
    rows: Any = X
    if isinstance(X, SparseRows):
        rows = np.split(np.column_stack([X.indices, X.data]), X.indptr[1:-1])
    kind = group_numbers([hash(row.tobytes()) for row in rows], n)
    first, counts = np.unique(kind, return_index=True, return_counts=True)[1:]
    if n - len(first) < FEW_COPIES * n:
        return None
    copied = (counts > 1) & (np.log(n) + log_chance(X[first]) < np.log(BY_CHANCE))

    def disagreeing(y: np.ndarray) -> int:
        return int(np.count_nonzero(np.bincount(kind, y != y[first][kind])[copied]))

    by_luck = disagreeing(sample.y[shuffled(n, 0)])
    if np.sum(counts[copied] - 1) < FEW_COPIES * n or 2 * disagreeing(sample.y) > by_luck:
        return None
    return np.where(copied[kind], first[kind], np.arange(n))


def log_chance(X: Rows) -> np.ndarray:
    """Of drawing each row again, if each cell is drawn from its own column."""
    if isinstance(X, SparseRows):
        entries = X.indices + 1j * X.data  # One number for a column and its value.
        place, counts = np.unique(entries, return_inverse=True, return_counts=True)[1:]
        return X.row_sums(np.log(counts[place] / len(X)))
    total = np.zeros(len(X))
    for column in map(np.nan_to_num, X.T):
        values, place, counts = np.unique(column, return_inverse=True, return_counts=True)
        steps = np.diff(values) if len(values) > 1 else np.ones(1)
        fineness = steps.min() / np.median(steps)  # Unrounded numbers hardly ever recur.
        total += np.log(np.where(counts > 1, counts, fineness)[place] / len(X))
    return total


def hold_out(sample: Sample, score: Score, random_state: Any) -> Split:
    """The rows for the choice and those set aside, by class and by group like any fold."""
    used = sample.weight > 0
    units = len(np.unique(sample.units[used]))
    if used.sum() < FEWEST_ROWS or units < HELD_OUT_PARTS:
        got = f"{used.sum()} rows" + f" in {units} groups" * (sample.groups is not None)
        need = f"{FEWEST_ROWS} rows" + f" in {HELD_OUT_PARTS} groups" * (sample.groups is not None)
        raise ValueError(f"tuning needs at least {need}, got {got}")
    counts = np.bincount(sample.strata[used])
    if sample.classes is not None and (n := np.sum(counts >= FEWEST_OF_A_CLASS)) < 2:
        need = f"2 classes of at least {FEWEST_OF_A_CLASS} rows each"
        raise ValueError(f"tuning needs {need}, got {n}")
    parts = min(max(HELD_OUT_PARTS, used.sum() // MOST_HELD_OUT), units)
    if sample.time is not None:
        return sample.splits(int(parts) - 1, random_state)[-1]
    aside = np.zeros(len(sample), bool)
    aside[sample.splits(int(parts), random_state)[-1][1]] = True  # The last has no largest group.
    sizes = np.bincount(sample.units)[sample.units]
    for k in np.flatnonzero(counts) if score.by_class else ():
        members = np.flatnonzero(used & (sample.y == k))
        row = members[sizes[members].argmin()]
        if not aside[members].any() and sizes[row] <= aside.sum():  # Every class must count.
            aside |= sample.units == sample.units[row]
    return np.flatnonzero(used & ~aside), np.flatnonzero(used & aside)


def fewer_rows(sample: Sample, size: int, score: Score, seed: Any) -> tuple[np.ndarray, np.ndarray]:
    """At most about `size` rows, and their weights. A rare class gets more rows, at less weight."""
    if len(sample) <= size:
        return np.arange(len(sample)), sample.weight
    counts = np.bincount(sample.strata)
    wanted = counts * size / len(sample)
    if score.is_named:
        wanted = np.maximum(wanted, RARE_SHARE * size / len(counts))
    wanted = np.minimum(np.ceil(wanted), counts)
    rank = assign_folds(sample.strata, len(sample), seed)  # By class, and then at random.
    rank -= (np.cumsum(counts) - counts)[sample.strata]
    rows = np.flatnonzero(rank < wanted[sample.strata])
    if not score.is_named:
        return rows, sample.weight[rows]
    stands_for = counts[sample.strata[rows]] / wanted[sample.strata[rows]]
    return rows, sample.weight[rows] * stands_for / stands_for.mean()


def search_sample(sample: Sample, score: Score, random_state: Any) -> Sample:
    rows, weight = fewer_rows(sample, SEARCH_ROWS, score, random_state)
    return replace(sample[rows], weight=weight)


def basis_size(model: Estimator, sample: Sample, folds: list[Fold]) -> Params:
    """`max_basis`, if the search's share of support vectors foretells a slow exact fit."""
    params = model.get_params()
    definite = sample.kernel == "rbf" or (sample.kernel == "poly" and params.get("coef0", 0) >= 0)
    if "ridge" in params and sample.kernel != "linear":  # A Twin model holds K(rows, basis) whole.
        most = max(MOST_HELD // len(sample), LEAST_TWIN_BASIS)
        return {"max_basis": most} if most < (params["max_basis"] or len(sample)) else {}
    if params.get("max_basis", 0) is not None or not definite or np.isinf(params.get("C", 1)):
        return {}
    support = len(sample) * np.mean([fold.support for fold in folds])
    work = len(sample) * support * (1 + min(sample.cells.shape[1], 1000) / COLUMNS_PER_EXP)
    if work <= MOST_WORK:
        return {}
    pairs_of_a_row = max(sample.strata.max(), 1)
    return {"max_basis": int(np.clip(BASIS_WORK / len(sample) / pairs_of_a_row, *BASIS_RANGE))}


def scoring_rows(sample: Sample, train: np.ndarray, random_state: Any) -> np.ndarray:
    """Rows for the fit that is scored, where one on all of `train` would double a long wait."""
    parts = max(len(train) // SCORING_ROWS, 1)
    strata = sample.strata[train]
    rare = np.bincount(strata)[strata] < parts  # So that no class is lost.
    return train[rare | (assign_folds(strata, parts, random_state) == 0)]
