"""max_basis against Nystroem and on a million rows; the leap by a narrow factor against blocks."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.datasets import make_friedman3, make_hastie_10_2
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from minisvm import SVC

from .measure import Row, check, seconds
from .sets import Set, standardised, two_classes

BASIS = 500
HELD_OUT = 50_000  # Rows.


def generated(name: str, n: int) -> Set:
    """Sets that took no part in the tuning of max_basis."""
    random = np.random.default_rng(0)
    y = random.integers(2, size=n)
    if name == "hastie":
        X, y = make_hastie_10_2(n, random_state=0)
    elif name == "friedman3":
        X, target = make_friedman3(n, noise=0.1, random_state=0)
        y = target > np.median(target)
    elif name == "ringnorm":  # This and the next are Breiman's.
        X = random.normal(size=(n, 20)) * (1 + y[:, None]) + (1 - y[:, None]) / 20**0.5
    elif name == "waveform":
        waves = np.maximum(6 - np.abs(np.arange(21) - np.array([[6], [10], [14]])), 0)
        first, mix = random.integers(3, size=n), random.random((n, 1))
        X = mix * waves[first] + (1 - mix) * waves[first - 1] + random.normal(size=(n, 21))
        y = first == 0
    elif name == "rules":  # Thresholds on skewed columns, with one label in twenty wrong.
        X = random.lognormal(sigma=0.5, size=(n, 15))
        votes = (X[:, 0:8:2] > 1) ^ (X[:, 1:8:2] > 1.3)
        y = (votes.sum(axis=1) > 2) ^ (random.random(n) < 0.05)
    else:  # A noisy checkerboard.
        X = random.uniform(0, 3, size=(n, 2))
        y = np.floor(X + 0.1 * random.normal(size=(n, 2))).sum(axis=1) % 2
    return standardised(X), (y > 0).astype(int)


def check_reduced(model: Any, X: np.ndarray, y: np.ndarray) -> None:
    """Raise unless the primal objective, by scikit-learn's kernel, is within the certified gap."""
    B, coef = model.support_vectors_, model.dual_coef_[0]
    parts = np.array_split(X, len(X) // 5000)
    f = np.concatenate([rbf_kernel(A, B, model.gamma_) @ coef for A in parts]) + model.intercept_
    slack = np.maximum(1 - (2 * y - 1) * f, 0)
    primal = coef @ rbf_kernel(B, B, model.gamma_) @ coef / 2 + model.C * slack.sum()
    [certificate] = model.certificates_
    excess = abs(primal + certificate.objective)
    if not (certificate.optimal and excess <= certificate.duality_gap + 1e-8 * primal):
        raise AssertionError(f"{model} is {excess:.3g} from its certificate: {certificate}")


def reduced_basis() -> Iterator[Row | str]:
    for name in ("hastie", "friedman3", "ringnorm", "waveform", "rules"):
        X, y = generated(name, 100_000 + HELD_OUT)
        test, (X, y) = (X[:HELD_OUT], y[:HELD_OUT]), (X[HELD_OUT:], y[HELD_OUT:])
        model = SVC(max_basis=BASIS)
        ours = seconds(lambda model=model, X=X, y=y: model.fit(X, y))
        check_reduced(model, X, y)
        features = Nystroem(gamma=model.gamma_, n_components=BASIS, random_state=0)
        peer = make_pipeline(features, LinearSVC(loss="hinge", random_state=0))
        theirs = seconds(lambda peer=peer, X=X, y=y: peer.fit(X, y))
        yield Row(f"max_basis={BASIS} / Nystroem and LinearSVC", name, ours, theirs)
        yield (
            f"max_basis={BASIS} on {name}: held-out accuracy {model.score(*test):.2%}, "
            f"and {peer.score(*test):.2%} for Nystroem and LinearSVC"
        )


def million() -> Iterator[str]:
    for name in ("hastie", "rules", "ringnorm"):
        code = f"from {__name__} import tenfold_rows; tenfold_rows({name!r})"
        yield subprocess.check_output([sys.executable, "-c", code], text=True).strip()


def tenfold_rows(name: str) -> None:
    """Runs in a process of its own, so that the peak is this set's."""
    X, y = generated(name, 1_000_000)
    model = SVC(max_basis=BASIS)
    few, many = (seconds(lambda n=n: model.fit(X[:n], y[:n])) for n in (100_000, 1_000_000))
    check_reduced(model, X, y)
    with open("/proc/self/status") as status:
        peak = int(status.read().split("VmHWM:")[1].split()[0]) / 1024
    print(
        f"max_basis={BASIS} on {name}, {X.shape[1]} columns: {many:.3g} s for a million rows, "
        f"{many / few:.1f} times that for 100,000, and a peak of {peak:.0f} MiB for the process"
    )


def low_rank() -> Iterator[Row]:
    sets = {name: generated(name, 20_000) for name in ("checkerboard", "friedman3")}
    sets["abalone"] = two_classes("abalone")
    for name, (X, y) in sets.items():
        for C in (1, 100):
            models = SVC(C=C), SVC(C=C, solver="blocks")
            ours, theirs = (seconds(lambda m=m, X=X, y=y: m.fit(X, y)) for m in models)
            check(models[0], X, y)
            yield Row("RBF on few columns / minisvm's blocks alone", f"{name}, C={C}", ours, theirs)
