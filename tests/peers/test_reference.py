"""Results that others have recorded: LIBSVM's on public data, and the optima of standard QPs."""

import json
import os
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from minisvm import (
    SVC,
    SVR,
    ConvergenceWarning,
    NuSVC,
    NuSVR,
    OneClassSVM,
    TwinSVC,
    read_data,
    solve_qp,
)

from ..qp.general import General, residuals
from ..qp.kkt import QP, SOLVERS, assert_solved, is_optimal
from ..qp.ways import both_ways

MODELS = [SVC, NuSVC, OneClassSVM, SVR, NuSVR]
KERNELS = ["linear", "poly", "rbf", "sigmoid"]
WITH_TIES_SETTLED_BY_MARGINS = {"vehicle": 620, "segment": 2135}


def recorded(section, key, wanted=lambda entry: True):
    """One test for each entry of reference.json; without the data, one that skips."""
    folder = os.environ.get("MINISVM_DATA")
    entries = json.loads(Path(folder, "reference.json").read_text())[section] if folder else []
    cases = [pytest.param(entry, id=entry[key]) for entry in entries if wanted(entry)]
    return pytest.mark.parametrize("entry", cases or [None])


def model_for(entry):
    words = entry["options"].split()
    flags = dict(zip(words[::2], map(float, words[1::2])))
    model = MODELS[int(flags["-s"])](kernel=KERNELS[int(flags["-t"])], tol=flags["-e"])
    model.set_params(gamma=entry.get("gamma", 0), scale=entry["scaling"] == "minmax")
    return model.set_params(C=flags["-c"]) if "-c" in flags else model


def rows_for(entry, data):
    X, y = read_data(data / entry["file"])
    X_test, y_test = read_data(
        data / entry["test_file"], like=data / entry["file"], drop_unseen=True
    )
    unit = 255 if entry["scaling"] == "divide_255" else 1
    return X / unit, y, X_test / unit, y_test


def in_libsvms_order(model, labels):
    """The objective and rho of each pair. LIBSVM orders classes as they come, not sorted."""
    ours, figures = list(combinations(model.classes_, 2)), []
    for a, b in combinations(labels, 2):
        k = ours.index((min(a, b), max(a, b)))
        favours_a = (a > b) == (len(labels) == 2)
        figures.append(
            (model.certificates_[k].objective, model.intercept_[k] * (1 - 2 * favours_a))
        )
    return np.transpose(figures)


@recorded("svm", "name")
def test_libsvms_run_is_reproduced(entry, data):
    X, y, X_test, y_test = rows_for(entry, data)
    model, best = model_for(entry).fit(X, y), {**entry, **entry.get("primal_solution", {})}
    objective, rho = model.certificates_[0].objective, -model.intercept_
    if "labels" in entry:
        objective, rho = in_libsvms_order(model, entry["labels"])
    assert_allclose(objective, entry.get("objective_float64", entry["objective"]), rtol=1e-5)
    assert rho == approx(np.ravel(best["rho"]), rel=1e-3, abs=1e-3)
    # Equal rows can share their multiplier in any way, and the package gives it to the fewest.
    repeats = len(X) - len({row.tobytes() for row in X})
    assert entry["n_sv"] - repeats - 1 <= len(model.support_) <= entry["n_sv"] + 1
    if "w" in best:
        assert_allclose(model.coef_[0], best["w"], rtol=1e-5)

    predicted = model.predict(X_test)
    if "mse" in entry:
        assert np.mean((predicted - y_test) ** 2) == approx(entry["mse"], rel=1e-4)
    elif "inliers" in entry:  # LIBSVM's rounding flags some of the rows on the boundary.
        assert (
            0 <= np.sum(predicted == 1) - entry["inliers"] <= entry["n_sv"] - entry["n_bounded_sv"]
        )
    else:
        correct = WITH_TIES_SETTLED_BY_MARGINS.get(entry["name"], entry["correct"])
        assert np.sum(predicted == y_test) == correct


@pytest.mark.parametrize("solver", SOLVERS)
@recorded("qp", "file", lambda entry: entry["equalities"] <= 1)
def test_a_standard_qp_reaches_its_recorded_optimum(entry, solver, data):
    with np.load(data / entry["file"]) as arrays:
        qp, constant = QP(*(arrays[key] for key in ("P", "q", "lb", "ub", "A", "b"))), arrays["r"]
    if (solver, entry["file"]) == ("smo", "qp/CHENHARK.npz"):
        # Single-variable steps cannot finish on so ill-conditioned a Q, and must say so.
        with pytest.warns(ConvergenceWarning):
            solve_qp(*qp, solver, max_iter=50_000)
        return
    result = solve_qp(*qp, solver)
    if entry["file"] == "qp/VALUES.npz":  # It has an eigenvalue of -1e-5, so nothing is proved.
        assert result.certificate.status == "stationary" and is_optimal(qp, result.x)
    else:
        assert_solved(qp, result)
    assert result.certificate.objective + constant == approx(entry["objective"], 5e-8, 1e-9)


def test_the_published_training_accuracies_come_out():
    make = pytest.importorskip("sklearn.datasets")
    skewed = {"n_informative": 2, "n_redundant": 0, "weights": [0.7, 0.3], "flip_y": 0}
    blobs = make.make_blobs(100, centers=[(0, 0), (1, 1)], cluster_std=0.8, random_state=42)
    for rows, accuracies in [
        (blobs, [83.00, 82.00]),
        (make.make_classification(500, 2, **skewed, random_state=1), [95.00, 95.40]),
        (make.make_moons(300, noise=0.2, random_state=42), [86.33, 86.67]),
    ]:
        scores = [m.fit(*rows).score(*rows) for m in (SVC(kernel="linear"), TwinSVC(ridge=0))]
        assert [round(100 * score, 2) for score in scores] == accuracies
    assert_allclose(TwinSVC(ridge=0).fit(*blobs).coef_[0], [-0.34994, -0.37171], atol=1e-5)


@pytest.mark.parametrize("Model", [SVC, NuSVC, SVR, NuSVR, TwinSVC])
def test_a_linear_model_is_certified_on_real_data_with_an_id_column(Model, data):
    X, y = read_data(data / "libsvm/breast-cancer")  # The first column runs up to 1.3e7.
    model = Model(kernel="linear").fit(X, y)
    assert all(certificate.optimal for certificate in model.certificates_)
    without_id = Model(kernel="linear").fit(X[:, 1:], y).score(X[:, 1:], y)
    assert model.score(X, y) == approx(without_id, abs=0.01)


@both_ways
@recorded("qp", "file", lambda entry: entry["equalities"] > 1 and entry["n"] <= 320)
def test_a_standard_qp_with_rows_that_overlap_reaches_its_recorded_optimum(api, entry, data):
    with np.load(data / entry["file"]) as arrays:
        qp, constant = QP(*(arrays[key] for key in ("P", "q", "lb", "ub", "A", "b"))), arrays["r"]
    certificate = api.solve_qp(*qp).certificate
    assert certificate.optimal
    assert certificate.objective + constant == approx(entry["objective"], 5e-8, 1e-9)


@both_ways
@pytest.mark.parametrize(
    "name", ["HS21", "HS76", "S268", "DUALC2", "PRIMALC1", "QADLITTL", "QRECIPE", "QSHARE2B"]
)
def test_a_standard_qp_with_inequalities_is_solved_to_nine_decimals(api, name, data):
    with np.load(data / "qp-general" / f"{name}.npz") as arrays:
        qp = General(*(arrays[key] for key in ("P", "q", "lb", "ub", "A", "b", "G", "h")))
    result = api.solve_qp(**qp._asdict())
    primal, dual, gap = residuals(qp, result)
    assert result.certificate.optimal and max(primal, *np.abs(dual), abs(gap)) < 1e-9
    assert api.certify(**qp._asdict(), x=result.x).optimal
