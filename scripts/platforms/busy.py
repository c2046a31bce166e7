"""How much slower a fit is when another process is busy on every core. Twice is in proportion."""

from __future__ import annotations

import os
import subprocess
import sys
from statistics import median
from time import perf_counter

import numpy as np

from minisvm import SVC, TwinSVC

MOST_SLOWING = 3  # Twice, and room for noise.
REPEATS = 5
JOBS = {  # Rows, features and the model.
    "RBF": (6000, 30, SVC()),
    "linear": (30_000, 60, SVC(kernel="linear")),
    "Twin RBF": (1200, 10, TwinSVC(kernel="rbf")),
}
SPIN = "print(flush=True)\nwhile True: pass"


def seconds(n: int, d: int, model: SVC | TwinSVC) -> float:
    X = np.random.RandomState(0).randn(n, d)
    times = []
    for _ in range(REPEATS):
        start = perf_counter()
        model.fit(X, X[:, 0] > X[:, 1] ** 2 - 1)
        times.append(perf_counter() - start)
    return median(times)


def main() -> int:
    alone = {name: seconds(*job) for name, job in JOBS.items()}
    command = [sys.executable, "-c", SPIN]
    others = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(os.cpu_count() or 1)]
    try:
        for other in others:
            other.stdout.readline()
        ratios = {name: seconds(*job) / alone[name] for name, job in JOBS.items()}
    finally:
        for other in others:
            other.kill()
            other.communicate()
    for name, ratio in ratios.items():
        print(f"{name}: {alone[name]:.2f} s alone, and {ratio:.1f} times that on busy cores")
    return int(max(ratios.values()) > MOST_SLOWING)


if __name__ == "__main__":
    sys.exit(main())
