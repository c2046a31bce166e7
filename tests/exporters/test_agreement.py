"""Both exports predict as their model does."""

import copy
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minisvm
from minisvm import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM, TwinSVC, TwinSVR
from minisvm.engine.rows.sparse import as_sparse
from minisvm.exporters.precision import rounded

from .running import assert_agrees, in_python, library_of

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


def assert_all_agree(cases):
    """Each case is a model and rows to try. They agree in Python, and in C."""
    for model, X in cases:
        assert_agrees(in_python(model), model, X)
    library = library_of({f"m{i}": model for i, (model, _) in enumerate(cases)})
    for i, (model, X) in enumerate(cases):
        assert_agrees(library, model, X, name=f"m{i}")


def any_model(kind, data):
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
    return model.fit(X, y), new


@settings(max_examples=6)
@given(data=st.data())
def test_any_model(data):
    assert_all_agree([any_model(kind, data) for kind in KINDS])


@pytest.mark.parametrize("k", [2, 6])
def test_each_way_to_predict_on_a_column_with_a_large_offset(k):
    X, y, new = rows(0, k, 4, offset=1e9)
    assert_all_agree([(model.clone().fit(X, y), new) for model in SPECIAL.values()])


def test_monomials_of_a_column_of_years():
    X, y, new = rows(0, 2, 2, offset=2000)
    model = SVC("poly", degree=2, coef0=1).fit(X, y)
    assert model.fitted_.features.axes is not None
    assert_all_agree([(model, new)])


@cache
def wide(offset=0.0, width=100_000):
    random = np.random.RandomState(0)
    X = random.rand(70, width) * (random.rand(70, width) < 12 / width)
    y = np.arange(70) % 3
    X[:, 5] = offset + y + random.rand(70)
    return as_sparse(X[:60]), y[:60], X[60:64]


def test_wide_sparse_models():
    cases = []
    for model, offset in [
        (SVC(), 0.0),
        (SVC(), 1e9),
        (SVC(scale=True), 0.0),
        (OneClassSVM(scale=True), 0.0),
        (SVC("poly", gamma=0.5, scale=True), 0.0),
        (SVC("linear"), 0.0),
        (LinearSVC(scale=True), 0.0),
    ]:
        X, y, new = wide(offset)
        cases.append((model.fit(X, y), new))
        assert not isinstance(model.fitted_.support_vectors, np.ndarray) or len(model.coef_)
    assert_all_agree(cases)


def test_files_of_libsvm_and_of_every_format():
    cases = []
    for path in (path for path in FIXTURES if "precomputed" not in path.name):
        model = minisvm.load(path)
        if path.stem.endswith("-sparse"):
            with pytest.raises(ValueError, match=r"dense rows of at most .* has 1,000,000,000"):
                in_python(model)
        else:
            cases.append((model, np.random.RandomState(0).randn(10, model.n_features_in_)))
    assert_all_agree(cases)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("width", [3, 7])
def test_a_libsvm_model_takes_rows_of_any_width_in_python(tmp_path, kernel, width):
    minisvm.save(SVC(kernel).fit(*rows(0, 3, 4)[:2]), tmp_path / "m", libsvm=True)
    model = minisvm.load(tmp_path / "m")
    assert_agrees(in_python(model), model, np.random.RandomState(0).randn(9, width))


def test_float32_is_close_despite_an_offset_and_has_the_tables_that_the_command_counts_with():
    models, tried = {}, {}
    for name in ("costs", "basis", "centred", "rest", "sparse"):
        X, y, tried[name] = wide(1e9) if name == "sparse" else rows(0, 3, 4, offset=1e9)
        models[name] = SPECIAL.get(name, SVC()).clone().fit(X, y)
    library = library_of(models, float32=True)
    widen = "#include <math.h>\n#include <float.h>\n#define float double\n#define expf exp\n"
    tables_alone = library_of(models, widen, float32=True)
    for name, model in models.items():
        new = tried[name]
        assert_agrees(library, model, new, tol=1e-5, name=name)
        counted = copy.copy(model)
        kernel = model.fitted_.kernel._replace(gamma=float(np.float32(model.fitted_.kernel.gamma)))
        counted.fitted_ = replace(rounded(model.fitted_), kernel=kernel)
        assert not np.array_equal(counted.decision_function(new), model.decision_function(new))
        assert_agrees(tables_alone, counted, new, name=name)
