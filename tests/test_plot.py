"""The pictures show what the model does. Each test reads back what was drawn."""

import io
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from minisvm import (
    SVC,
    SVR,
    LinearSVC,
    LinearSVR,
    NuSVC,
    NuSVR,
    OneClassSVM,
    TwinSVC,
    grid_search,
    load,
    plot,
    save,
)
from minisvm.engine.rows.sparse import SparseRows

pytest.importorskip("matplotlib", reason="pictures need matplotlib")
from matplotlib.figure import Figure

OLD_TWIN = Path(__file__).parent / "formats/fixtures/v1-TwinSVC-rbf.model"


@pytest.fixture
def ax():
    return Figure().subplots()


def clouds(classes=2, width=2, n=60):
    random, y = np.random.RandomState(0), np.arange(n) % classes
    X = random.normal(size=(n, width))
    X[:, :2] += 1.3 * np.column_stack([np.cos(2.2 * y), np.sin(2.2 * y)])
    return X, y


def wave():
    x = np.linspace(0, 6, 40)
    return x[:, None], np.random.RandomState(0).normal(np.sin(x), 0.2)


def drawn(ax, label):
    return {tuple(p) for c in ax.collections if c.get_label() == label for p in c.get_offsets()}


def points(X):
    return set(map(tuple, X))


def entries(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.fixture
def contours(ax, monkeypatch):
    """The vertices of each curve drawn on `ax`, by dash and colour."""
    found, contour = {}, ax.contour

    def watch(*args, **style):
        pieces = contour(*args, **style).allsegs[0]
        found.setdefault((style["linestyles"], style["colors"]), []).extend(np.vstack(pieces))

    monkeypatch.setattr(ax, "contour", watch)
    return found


def test_the_boundary_and_margins_lie_where_f_is_0_and_1(ax, contours):
    X, y = clouds()
    model = SVC().fit(X, y)
    assert plot.decision_boundary(model, X, y, ax) is ax
    assert np.abs(model.decision_function(contours["-", "black"])).max() < 0.01
    f = model.decision_function(contours["--", "0.25"])
    assert np.abs(np.abs(f) - 1).max() < 0.01 and f.min() < 0 < f.max()
    assert drawn(ax, "class 1") == points(X[y == 1])


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_twin_svm_shows_both_planes_with_the_other_class_at_1(ax, contours, kernel):
    X, y = clouds()
    model = TwinSVC(kernel=kernel).fit(X, y)
    plot.decision_boundary(model, X, y, ax)
    for k, edge in enumerate((-1, 1)):
        for dash, level in (("-", 0), ("--", edge)):
            f = model.plane_values(contours[dash, plot.COLOURS[k]])[:, k]
            assert f == pytest.approx(level, abs=0.01)
    rings = drawn(ax, "free support vector") | drawn(ax, "bounded support vector")
    assert 0 < len(rings) < len(X) / 2  # A kernel's basis, in `support_`, is every row.


@pytest.mark.parametrize(
    "model", [SVC(), SVC(probability=True, random_state=0), TwinSVC()], ids=repr
)
def test_the_painted_regions_are_the_predictions(model):
    X, y = clouds(classes=4)
    grid = np.random.RandomState(0).uniform(-3, 3, (2000, 2))
    lead = plot.class_values(model.fit(X, y), grid)[:, 0]
    assert np.array_equal(lead > 0, model.predict(grid)[:, None] == np.arange(4))


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (SVC(C=2), 2),
        (SVC(C=2, kernel="linear", scale=True), 2),
        (SVC(C=2), 3),
        (TwinSVC(c1=2, c2=2), 2),
        (OneClassSVM(nu=0.3), 2),
    ],
    ids=repr,
)
def test_rings_tell_multipliers_at_their_bound_from_free_ones(ax, model, classes, tmp_path):
    X, y = clouds(classes)
    weight = np.linspace(0.5, 2, len(X))
    save(model.set_params(tol=1e-8).fit(X, y, weight), tmp_path / "model")
    plot.decision_boundary(load(tmp_path / "model"), X, y, ax)
    bound = weight[model.support_] * (1 if isinstance(model, OneClassSVM) else 2)
    full = np.isclose(np.abs(model.dual_coef_).max(axis=0), bound)
    assert full.any() and not full.all()
    assert drawn(ax, "bounded support vector") == points(X[model.support_[full]])
    assert drawn(ax, "free support vector") == points(X[model.support_[~full]])


@pytest.mark.parametrize("rows", [slice(10), slice(None, None, -1)])
def test_rows_that_are_not_the_training_set_get_no_rings(ax, rows):
    X, y = clouds()
    plot.decision_boundary(NuSVC().fit(X, y), X[rows], y[rows], ax)
    assert entries(ax) == ["class 0", "class 1", "boundary", "margin"]


def test_rows_of_an_unknown_class_are_still_drawn(ax):
    X, y = clouds(classes=3)
    plot.decision_boundary(SVC().fit(X[y < 2], y[y < 2]), X, y, ax)
    assert drawn(ax, "another class") == points(X[y == 2])


def test_other_columns_stay_at_their_medians(ax, contours):
    X, y = clouds(width=4)
    model = SVC(kernel="linear").fit(X + 5, y)
    plot.decision_boundary(model, X + 5, y, ax, columns=(2, 0))
    rows = np.tile(np.median(X + 5, axis=0), (len(contours["-", "black"]), 1))
    rows[:, [2, 0]] = contours["-", "black"]
    assert model.decision_function(rows) == pytest.approx(0, abs=1e-9)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("column 2", "column 0")
    assert "medians" in ax.get_title()


def test_wide_sparse_rows_are_drawn_without_becoming_dense(ax, contours):
    X, y = clouds()
    wide = SparseRows(X.ravel(), np.tile([3, 10**8], 60), np.arange(61) * 2, (60, 10**9))
    plot.decision_boundary(SVC(kernel="linear").fit(wide, y), wide, y, ax, columns=(10**8, 3))
    f = SVC(kernel="linear").fit(X[:, ::-1], y).decision_function(contours["-", "black"])
    assert f == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize("model", [SVR(epsilon=0.2, tol=1e-8), NuSVR(tol=1e-8)], ids=repr)
def test_free_vectors_lie_on_the_edge_of_the_tube(ax, model):
    X, y = wave()
    assert plot.tube(model.fit(X, y), X, y, ax) is ax
    free = model.support_[np.abs(model.dual_coef_[0]) < model.C]
    assert len(free) and drawn(ax, "free support vector") == points(np.c_[X, y][free])
    x, edge = ax.collections[0].get_paths()[0].vertices.T
    half_width = np.abs(y - model.predict(X))[free].mean()
    assert np.abs(edge - model.predict(x[:, None])) == pytest.approx(half_width, abs=1e-6)


@pytest.mark.parametrize("columns", [None, 0, (0, 0), (0, 3), (-1, 0), (0, 1, 2), (0.5, 1), "ab"])
def test_a_bad_choice_of_columns_is_explained(ax, columns):
    X, y = clouds(width=3)
    with pytest.raises(ValueError, match=r"columns=\(0, 1\)|columns must be two .* 0 to 2"):
        plot.decision_boundary(SVC().fit(X, y), X, y, ax, columns)


def test_what_cannot_be_drawn_is_refused_with_the_reason(ax):
    X, y = clouds()
    for reason, draw in {
        "columns=0": lambda: plot.tube(SVR().fit(X, y), X, y, ax),
        "with tube": lambda: plot.decision_boundary(SVR().fit(X, y), X, y, ax),
        "use decision_boundary": lambda: plot.tube(SVC().fit(X, y), X, y, ax),
        "not fitted": lambda: plot.decision_boundary(SVC(), X, y, ax),
        "has only 1": lambda: plot.decision_boundary(SVC().fit(X[:, :1], y), X[:, :1], y, ax),
        "precomputed": lambda: plot.decision_boundary(SVC("precomputed").fit(X @ X.T, y), X, y, ax),
        "its basis": lambda: plot.multipliers(load(OLD_TWIN), ax),
        "history must": lambda: plot.convergence([], ax),
        "params must": lambda: plot.heat_map(grid_search(SVC(), X, y, {"C": [1]}), ax, "nu"),
        "shows one grid": lambda: plot.heat_map(grid_search(SVC(), X, y, [{"C": [1]}]), ax),
    }.items():
        with pytest.raises(ValueError, match=reason):
            draw()


def test_users_text_stays_text(ax):
    X, y = clouds()
    labels = np.array(["$\\nonsense$", "_hidden"])[y]
    model = SVC().fit(X, labels)
    model.fitted_ = replace(model.fitted_, feature_names=("$x^$", "_y"))
    plot.decision_boundary(model, X, labels, ax)
    ax.figure.savefig(io.BytesIO(), dpi=20)  # Either bad formula would raise here.
    assert entries(ax)[:2] == [r"class \$\nonsense\$", "class _hidden"]
    assert (ax.get_xlabel(), ax.get_ylabel()) == (r"\$x^\$", "_y")


def test_each_multiplier_stands_above_its_row(ax):
    X, y = clouds()
    model = SVC().fit(X, y)
    plot.multipliers(model, ax)
    table = np.column_stack([model.support_, np.abs(model.dual_coef_[0])])
    for k in (0, 1):
        assert drawn(ax, f"class {k}") == points(table[y[model.support_] == k])
    assert "C = 1" in entries(ax)


def test_convergence_draws_every_step_and_breaks_between_solves(ax):
    history = []
    TwinSVC(solver="smo").fit(*clouds(), callback=history.append)
    plot.convergence(history, ax)
    objective, violation = ax.figure.axes[1].lines[0].get_ydata(), ax.lines[0].get_ydata()
    assert np.isnan(objective).sum() == 1
    assert objective[~np.isnan(objective)].tolist() == [step.objective for step in history]
    assert violation[0] == history[0].kkt_violation and np.nanmin(violation) > 0


def test_the_heat_map_shows_the_best_over_hidden_parameters(ax):
    grid = {"C": [0.01, 1], "kernel": ["linear", "rbf"], "gamma": [100, 10, 0.1]}
    search = grid_search(SVC(), *clouds(), grid, cv=2)
    plot.heat_map(search, ax, params=("gamma", "C"))
    table = ax.images[0].get_array()
    assert np.array_equal(table, search.scores.max(axis=1).T)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("C", "gamma")
    column, row = ax.patches[0].get_xy()[:4].mean(axis=0).astype(int)
    assert table[row, column] == search.best_score
    line = plot.heat_map(search, Figure().subplots(), params="gamma").images[0].get_array()
    assert np.array_equal(line, [search.scores.max(axis=(0, 1))])


def test_matplotlib_loads_only_when_a_figure_is_needed():
    code = """if True:
        import os, sys, minisvm.plot
        assert "matplotlib" not in sys.modules
        os.environ["MPLBACKEND"] = "agg"
        assert minisvm.plot.multipliers(minisvm.SVC().fit([[0], [1]], [0, 1])).has_data()
    """
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("classes", [2, 3])
def test_one_against_the_rest_has_its_boundary_where_two_classes_tie(ax, contours, classes):
    X, y = clouds(classes)
    model = LinearSVC().fit(X, y)
    plot.decision_boundary(model, X, y, ax)

    def values(curve):
        f = model.decision_function(contours[curve])
        return np.sort(f if classes > 2 else np.column_stack([f, -f]), axis=1)

    assert np.diff(values(("-", "black")))[:, -1].max() < 0.02
    assert np.abs(values(("--", "0.25")) - 1).min(axis=1).max() < 1e-6


def test_a_model_that_keeps_only_w_has_a_tube_but_no_multipliers(ax):
    model = LinearSVR(epsilon=0.3).fit(*wave())
    assert "tube, epsilon = 0.3" in entries(plot.tube(model, *wave(), ax))
    with pytest.raises(ValueError, match="keeps only w"):
        plot.multipliers(model, ax)
