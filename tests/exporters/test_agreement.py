"""Both exports predict as their model does."""

import copy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minisvm
from minisvm import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM, TwinSVC, TwinSVR
from minisvm.engine.rows.sparse import as_sparse
from minisvm.exporters.precision import rounded

from .running import assert_agrees, in_python

both = pytest.mark.parametrize("language", ["py", "c"])
KINDS = [SVC, NuSVC, TwinSVC, LinearSVC, SVR, NuSVR, TwinSVR, LinearSVR, OneClassSVM]
FIXTURES = sorted((Path(__file__).parents[1] / "formats/fixtures").glob("*.model"))
SPECIAL = {
    "costs": SVC(probability=True, class_weight={0: 9}),
    "pairs": SVC(decision_function_shape="ovo"),
    "basis": SVC(max_basis=8, probability=True),
    "basis_poly": SVR("poly", coef0=1, max_basis=8, scale=True),
    "basis_one_class": OneClassSVM(max_basis=8),
    "twin_distance": TwinSVC(rule="distance"),
    "twin_rbf": TwinSVC(kernel="rbf"),
    "twin_mean": TwinSVR(kernel="rbf"),
    "monomials": SVC("poly", degree=2, coef0=1, scale=True),
    "poly": SVC("poly", coef0=-0.5, scale=True),
    "sigmoid": SVC("sigmoid", scale="robust"),
    "centred": SVC("linear"),
    "rest": LinearSVC(),
    "no_vectors": SVR(epsilon=100),
    "constant_kept": OneClassSVM(scale=True),
}


def rows(seed, k, d, offset=0.0):
    """Rows to train on, their classes, and rows to try. The last column was constant."""
    random = np.random.RandomState(seed)
    y = np.arange(60) % k
    X = random.randn(60, d + 1) + y[:, None] * random.randn(d + 1)
    X[:45, -1] = 2
    X[:, 0] += offset
    return X[:45], y[:45], X[45:]


@both
@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=6)
@given(data=st.data())
def test_any_model(language, kind, data):
    choices = {
        "kernel": ["rbf", "linear", "poly", "sigmoid"][: 3 if "Twin" in kind.__name__ else 4],
        "scale": [False, True, "robust"],
        "probability": [False, True],
        "degree": [2, 3],
        "coef0": [0, 1],
    }
    known = kind().get_params()
    model = kind(**{k: data.draw(st.sampled_from(v)) for k, v in choices.items() if k in known})
    if getattr(model, "kernel", "") == "sigmoid":
        model.set_params(gamma=0.01, coef0=0)
    X, y, new = rows(*map(data.draw, (st.integers(0, 99), st.integers(2, 4), st.integers(1, 8))))
    if kind is OneClassSVM and model.kernel != "rbf":  # Or rows round the origin are refused.
        X, new = X + 9, new + 9
        model.set_params(scale=False)
    if kind is NuSVC:  # With a small nu, classes that overlap leave no margin to find.
        model.set_params(nu=0.9)
    assert_agrees(language, model.fit(X, y), new)


@both
@pytest.mark.parametrize("k", [2, 6])
@pytest.mark.parametrize("name", SPECIAL)
def test_each_way_to_predict_on_a_column_with_a_large_offset(language, name, k):
    X, y, new = rows(0, k, 4, offset=1e9)
    assert_agrees(language, SPECIAL[name].clone().fit(X, y), new)


@both
def test_monomials_of_a_column_of_years(language):
    X, y, new = rows(0, 2, 2, offset=2000)
    model = SVC("poly", degree=2, coef0=1).fit(X, y)
    assert model.fitted_.features.axes is not None
    assert_agrees(language, model, new)


def wide(offset=0.0, width=100_000):
    random = np.random.RandomState(0)
    X = random.rand(70, width) * (random.rand(70, width) < 12 / width)
    y = np.arange(70) % 3
    X[:, 5] = offset + y + random.rand(70)
    return as_sparse(X[:60]), y[:60], X[60:64]


@both
@pytest.mark.parametrize(
    ("model", "offset"),
    [
        (SVC(), 0),
        (SVC(), 1e9),
        (SVC(scale=True), 0),
        (OneClassSVM(scale=True), 0),
        (SVC("poly", gamma=0.5, scale=True), 0),
        (SVC("linear"), 0),
        (LinearSVC(scale=True), 0),
    ],
    ids=repr,
)
def test_wide_sparse_models(language, model, offset):
    X, y, new = wide(offset)
    model = model.clone().fit(X, y)
    assert not isinstance(model.fitted_.support_vectors, np.ndarray) or len(model.coef_)
    assert_agrees(language, model, new)


@both
@pytest.mark.parametrize(
    "path", [p for p in FIXTURES if "precomputed" not in p.name], ids=lambda p: p.stem
)
def test_files_of_libsvm_and_of_every_format(language, path):
    model = minisvm.load(path)
    if path.stem.endswith("-sparse"):
        with pytest.raises(ValueError, match=r"dense rows of at most .* has 1,000,000,000"):
            in_python(model)
    else:
        assert_agrees(language, model, np.random.RandomState(0).randn(10, model.n_features_in_))


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("width", [3, 7])
def test_a_libsvm_model_takes_rows_of_any_width_in_python(tmp_path, kernel, width):
    minisvm.save(SVC(kernel).fit(*rows(0, 3, 4)[:2]), tmp_path / "m", libsvm=True)
    assert_agrees("py", minisvm.load(tmp_path / "m"), np.random.RandomState(0).randn(9, width))


@pytest.mark.parametrize("case", ["costs", "basis", "centred", "rest", "sparse"])
def test_float32_is_close_despite_an_offset_and_is_what_the_command_counts(case):
    X, y, new = wide(1e9) if case == "sparse" else rows(0, 3, 4, offset=1e9)
    model = SPECIAL.get(case, SVC()).clone().fit(X, y)
    assert_agrees("c", model, new, tol=1e-5, float32=True)
    counted = copy.copy(model)
    counted.fitted_ = rounded(model.fitted_)
    assert not np.array_equal(counted.decision_function(new), model.decision_function(new))
    assert_agrees("c", model, new, like=counted, float32=True)
