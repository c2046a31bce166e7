"""python -m scripts.bench [JOB ...]: print the tables; write them and a chart to build/bench."""

from __future__ import annotations

import os
import sys
import warnings
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_info

from . import classes, exported, growth, large, others, text, training, tuning
from .measure import Row

JOBS = [training.rbf, training.smaller, training.family, training.many_classes, training.small]
JOBS += [training.linear, training.wide_sparse, others.prediction, others.qp, others.twin]
JOBS += [others.search, others.files, others.importing, growth.tenfold, growth.busy, growth.memory]
JOBS += [training.large_c, classes.tens_of_classes, classes.tens_of_classes_other]
JOBS += [tuning.tune, tuning.tune_regression, tuning.tune_hotels, tuning.tune_large]
JOBS += [large.reduced_basis, large.million, large.low_rank]
JOBS += [text.sparse_text, text.linear_text, text.linear_dense, text.wide_model]
JOBS += [exported.exported_c]


def main(names: list[str]) -> None:
    known = {job.__name__: job for job in JOBS}
    if unknown := set(names) - set(known):
        sys.exit(f"no job is called {min(unknown)}; choose from {', '.join(known)}")
    if not os.environ.get("MINISVM_DATA"):
        sys.exit("set MINISVM_DATA to the folder of data sets; docs/performance.md lists them")
    warnings.simplefilter("ignore", ConvergenceWarning)  # LIBLINEAR's; minisvm's fits are checked.
    jobs: dict[str, list[Row]] = {}
    print(kernels := blas(), flush=True)
    notes = [f"- {kernels}"]
    for name in names or known:
        for result in known[name]():
            if isinstance(result, Row):
                jobs.setdefault(result.job, []).append(result)
                print(result.job, line(result), flush=True)
            else:
                notes.append(f"- {result}")
                print(result, flush=True)
    folder = Path("build/bench")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.md").write_text("\n".join([*tables(jobs), *notes, ""]))
    if jobs:
        chart(jobs).savefig(folder / "speed.png", dpi=80)
    print("", *summary(jobs), f"\nThe full tables and the chart are in {folder}.", sep="\n")


def blas() -> str:
    """Which kernels BLAS runs: OPENBLAS_CORETYPE can hold it to older and slower ones."""
    found = {
        f"{pool['internal_api']} for {pool.get('architecture')} on {pool['num_threads']} threads"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    return f"BLAS: {'; '.join(sorted(found)) or 'unknown'}"


def line(row: Row) -> str:
    return f"| {row.case} | {row.ours:.3g} | {row.theirs:.3g} | {row.theirs / row.ours:.3g} |"


def ratios(rows: list[Row]) -> tuple[np.ndarray, float]:
    each = np.array([row.theirs / row.ours for row in rows])
    return each, float(np.exp(np.log(each).mean()))


def summary(jobs: dict[str, list[Row]]) -> list[str]:
    lines = ["| Job / peer | Mean speed-up | Least |", "| --- | --- | --- |"]
    for job, rows in jobs.items():
        each, mean = ratios(rows)
        lines.append(f"| {job} | {mean:.3g} | {each.min():.3g} |")
    return lines


def tables(jobs: dict[str, list[Row]]) -> list[str]:
    lines = [*summary(jobs), ""]
    for job, rows in jobs.items():
        lines += [f"| {job} | minisvm, s | Peer, s | Speed-up |", "| --- | --- | --- | --- |"]
        lines += [*map(line, rows), ""]
    return lines


def chart(jobs: dict[str, list[Row]]) -> Figure:
    figure = Figure(figsize=(10, 1.5 + 0.32 * len(jobs)), layout="constrained")
    ax = figure.subplots()
    for place, rows in enumerate(jobs.values()):
        each, mean = ratios(rows)
        (cases,) = ax.plot(each, np.full(len(each), place), "o", color="#56B4E9", markersize=5)
        (means,) = ax.plot(mean, place, "D", color="#D55E00")
    ax.axvline(1, color="black", linewidth=1)
    ax.set(
        xscale="log", xlabel="The peer's time over minisvm's (right of the line: minisvm is faster)"
    )
    ax.xaxis.set_major_formatter("{x:g}x")
    ax.set_yticks(range(len(jobs)), list(jobs))
    ax.invert_yaxis()
    ax.grid(alpha=0.3)
    ax.legend([cases, means], ["one case", "geometric mean"])
    return figure


if __name__ == "__main__":
    main(sys.argv[1:])
