"""minisvm against itself: more rows, a busy machine, and peak memory."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from minisvm import SVC, TwinSVC, read_data

from .measure import seconds
from .sets import two_classes


def tenfold() -> Iterator[str]:
    X, y = two_classes("clusters", 1_000_000)
    model = SVC().fit(X[:2000], y[:2000])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows")
        np.savetxt(
            path, np.c_[y, X[:, :8]][:100_000], "%d " + " ".join(f"{k}:%.6g" for k in range(1, 9))
        )
        for n in (100_000, 1_000_000):
            Path(folder, str(n)).write_bytes(path.read_bytes() * (n // 100_000))
        jobs: dict[str, Callable[[int], Any]] = {
            "Linear SVC, 32 columns": lambda n: SVC(kernel="linear").fit(X[:n], y[:n]),
            "Linear Twin SVM, 32 columns": lambda n: TwinSVC().fit(X[:n], y[:n]),
            "read_data, 8 columns": lambda n: read_data(Path(folder, str(n))),
            "RBF prediction": lambda n: model.predict(X[:n]),
        }
        for name, job in jobs.items():
            few, many = (seconds(lambda job=job, n=n: job(n), 4) for n in (100_000, 1_000_000))
            yield f"{name}: {few:.3g} s for 100,000 rows, {many / few:.1f} times that for a million"
    costs = []
    for n in (10_000, 40_000):
        taken = seconds(lambda n=n: model.fit(X[:n], y[:n]))
        costs.append(f"{taken / n / len(model.support_) * 1e9:.1f} ns at {n:,} rows")
    yield f"RBF training, time over rows times support vectors: {', '.join(costs)}"


def busy() -> Iterator[str]:
    for name, model in (("magic", SVC()), ("usps", SVC(C=10)), ("a9a", SVC(kernel="linear"))):
        X, y = two_classes(name)
        quiet = seconds(lambda model=model, X=X, y=y: model.fit(X, y))
        rivals = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(2)]
        try:
            slow = seconds(lambda model=model, X=X, y=y: model.fit(X, y))
        finally:
            for rival in rivals:
                rival.kill()
                rival.wait()
        yield f"{model} on {name}, beside two busy processes: {slow / quiet:.1f} times as long"


def memory() -> Iterator[str]:
    jobs = {
        "RBF SVC on skin, 245,057 rows": "SVC().fit(*two_classes('skin'))",
        "RBF SVC on a9a": "SVC().fit(*two_classes('a9a'))",
        "RBF Twin SVM on ijcnn1, 49,990 rows": "TwinSVC(kernel='rbf').fit(*two_classes('ijcnn1'))",
        "Linear SVC on 20,000 x 100,000 sparse": "SVC(kernel='linear').fit(*words(20_000))",
        "RBF SVC on 20,000 x 100,000 sparse": "SVC().fit(*words(20_000))",
    }
    for name, fit in jobs.items():
        code = (
            f"import time; from minisvm import *; from {__package__}.sets import *; "
            f"start = time.time(); {fit}; print(time.time() - start); "
            "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
        )
        taken, peak = map(float, subprocess.check_output([sys.executable, "-c", code]).split())
        yield f"{name}: {taken:.1f} s, and a peak of {peak / 1024:.0f} MiB for the whole process"
