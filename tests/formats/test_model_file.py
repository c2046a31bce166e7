"""minisvm's own model files."""

import datetime
import decimal
import io
import json
import os
import pickle
import zipfile
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import minisvm
from minisvm import SVC, SVR, NotFittedError, NuSVC, NuSVR, OneClassSVM, TwinSVC, load, save
from minisvm.engine.rows.sparse import SparseRows, as_sparse
from minisvm.estimators.base import ESTIMATORS as ESTIMATORS_BY_NAME

FIXTURES = Path(__file__).parent / "fixtures"
TABLES = FIXTURES / "tables"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text())
ESTIMATORS = [SVC, NuSVC, TwinSVC, SVR, NuSVR, OneClassSVM]
X = np.random.RandomState(0).randn(30, 3) + np.arange(30)[:, None] % 3 * 2
y = np.arange(30) % 3


def wide(X):
    rows = as_sparse(np.asarray(X, float))
    return SparseRows(rows.data, rows.indices * 10**8, rows.indptr, (len(X), 10**9))


def outputs(model, X):
    methods = ("predict", "decision_function", "predict_proba")
    return {name: getattr(model, name)(X) for name in methods if hasattr(model, name)}


def assert_same(a, b):
    if isinstance(a, SparseRows):
        a, b = ((X.data, X.indices, X.indptr, X.shape) for X in (a, b))
    if isinstance(a, np.ndarray):
        assert a.dtype == b.dtype and a.shape == b.shape and a.tolist() == b.tolist()
    elif isinstance(a, (tuple, list)):
        assert type(a) is type(b) and len(a) == len(b)
        for pair in zip(a, b):
            assert_same(*pair)
    else:
        assert a == b


@pytest.fixture
def round_trip(tmp_path):
    def check(model, X):
        save(model, tmp_path / "model")
        loaded = load(tmp_path / "model")
        assert type(loaded) is type(model) and os.listdir(tmp_path) == ["model"]
        assert_same(list(model.get_params().items()), list(loaded.get_params().items()))
        for field in fields(model.fitted_):
            assert_same(getattr(model.fitted_, field.name), getattr(loaded.fitted_, field.name))
        assert_same(list(outputs(model, X).values()), list(outputs(loaded, X).values()))
        return loaded

    return check


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("rows", [X, wide(X)], ids=["dense", "sparse"])
@pytest.mark.parametrize("scale", [False, True])
def test_every_attribute_and_prediction_comes_back(round_trip, estimator, kernel, rows, scale):
    model = estimator(kernel=kernel, scale=scale)
    if estimator is OneClassSVM and kernel == "linear" and scale:
        model.set_params(nu=0.99)  # Scaled rows surround the origin at any usual nu.
    round_trip(model.fit(rows, y), rows)


@pytest.mark.parametrize(
    "model",
    [
        SVC(C=np.inf, gamma=2),
        SVC(kernel="poly", degree=np.int64(2), coef0=np.float32(0.1), C=np.float64(3)),
        SVC(kernel="sigmoid", gamma=0.01),
        SVC(probability=True, random_state=3, decision_function_shape="ovo"),
        NuSVC(class_weight="balanced", nu=0.3),
        TwinSVC(loss="squared", kernel="rbf", max_basis=8, ridge=0.5),
        SVR(epsilon=100),  # No support vectors.
        SVR(epsilon=100, kernel="linear"),
    ],
    ids=repr,
)
def test_unusual_parameters_come_back(round_trip, model):
    round_trip(model.fit(X, y), X)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_precomputed_kernel_comes_back(round_trip, estimator):
    round_trip(estimator(kernel="precomputed").fit(X @ X.T, y), X @ X.T)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([-1, 1], np.int8),
        np.array([2**63, 2**63 + 1], np.uint64),
        np.array([2.0, 4.0], np.float32),
        np.array([False, True]),
        np.array(["1", "naïve \n 猫"]),
        np.array([b"a", b"\xff"]),
        np.array(["2020-01-01", "2021-01-01"], "datetime64[D]"),
        np.array([1, 2], "timedelta64[ns]"),
        np.array(["1", "b"], object),
        np.array([1, 10**30], object),
        np.array([True, 2.0], object),
        np.array([b"a", b"\xff"], object),
        np.array([decimal.Decimal("1.10"), decimal.Decimal(2)]),
        np.array([datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)]),
        np.array([datetime.datetime(2020, 1, 1, h, tzinfo=datetime.timezone.utc) for h in (0, 1)]),
        np.array([datetime.time(1), datetime.time(2)]),
        *[np.array(["a", "b"], dtype) for dtype in ["T"] if hasattr(np, "strings")],
    ],
    ids=lambda labels: f"{labels.dtype}-{type(labels[0]).__name__}",
)
def test_labels_and_their_weights_keep_their_types(round_trip, labels):
    model = SVC(class_weight={labels.tolist()[0]: 2.5}).fit(X, labels[y % 2])
    loaded = round_trip(model, X)
    assert list(map(type, loaded.classes_)) == list(map(type, labels))


def test_feature_names_layout_and_a_short_solve_come_back(round_trip):
    class Frame(list):
        columns = ("a", "b", "ç")

    with pytest.warns(UserWarning, match="max_iter"):
        model = SVC(max_iter=1, solver="smo").fit(Frame(X.tolist()), y)
    model.layout_ = {"format": "libsvm", "base": 0, "width": 3}
    loaded = round_trip(model, X)
    assert loaded.feature_names_in_.tolist() == ["a", "b", "ç"] and loaded.fit_status_ == 1


def test_parameters_set_after_the_fit_do_not_change_the_predictions(round_trip):
    round_trip(SVC().fit(X, y).set_params(gamma=50.0, degree=2, scale=True), X)


def test_a_loaded_model_can_be_fitted_again(tmp_path):
    save(SVC(warm_start=True, random_state=np.random.default_rng(0)).fit(X, y), tmp_path / "m")
    model = load(tmp_path / "m")
    assert model.random_state is None
    assert_same(model.fit(X[:, :2], y).dual_coef_, SVC().fit(X[:, :2], y).dual_coef_)


def test_what_cannot_be_saved_is_refused_with_the_reason(tmp_path):
    spans = np.array([datetime.timedelta(k) for k in y.tolist()])
    for model, error, reason in [
        (SVC(kernel=lambda a, b: a @ b.T).fit(X, y), ValueError, "callable kernel.*never runs"),
        (SVC().fit(X, spans), ValueError, "timedelta.*without pickle"),
        (SVC(), NotFittedError, "not fitted"),
        ("path first", ValueError, "model must be one of"),
    ]:
        with pytest.raises(error, match=reason):
            save(model, tmp_path / "m")
    assert not os.listdir(tmp_path)


def test_every_estimator_has_a_fixture_and_every_fixture_is_checked():
    names = {path.name for path in FIXTURES.glob("*.model")}
    assert names == EXPECTED["models"].keys()
    assert {type(load(FIXTURES / name)) for name in names if "v1" in name} == set(ESTIMATORS)
    now = {type(load(FIXTURES / name)).__name__ for name in names if "v2" in name}
    assert now == set(ESTIMATORS_BY_NAME) & set(minisvm.__all__)


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_files_of_every_version_predict_as_when_they_were_written(name):
    """The fixtures are never written again: a new version of the format adds its own."""
    rows = wide(EXPECTED["X"]) if "sparse" in name else EXPECTED["X"]
    found, expected = outputs(load(FIXTURES / name), rows), EXPECTED["models"][name]
    assert found.keys() == expected.keys()
    for method, values in found.items():
        if values.dtype.kind == "f":
            np.testing.assert_allclose(values, expected[method], rtol=1e-9, atol=1e-12)
        else:
            assert values.tolist() == expected[method]


@pytest.mark.parametrize("name", ["v2-encoded", "v3-encoded"])
def test_files_of_every_version_read_their_tables_as_when_they_were_written(tmp_path, name):
    model, table = load(TABLES / f"{name}.model"), TABLES / f"{name}.csv"
    expected = json.loads((TABLES / "expected.json").read_text())[name]
    save(model, tmp_path / "again")
    for each in (model, load(tmp_path / "again")):
        rows, _ = minisvm.read_data(table, like=each)
        assert each.decision_function(rows) == pytest.approx(expected, abs=1e-9)


def edited(folder, fixture="v1-SVC.model", arrays=None, **changes):
    with zipfile.ZipFile(FIXTURES / fixture) as old, zipfile.ZipFile(folder / "m", "w") as new:
        new.writestr("header.json", json.dumps({**json.loads(old.read("header.json")), **changes}))
        for name in set(old.namelist()) - {"header.json"}:
            buffer = io.BytesIO(old.read(name))
            if change := (arrays or {}).get(name[:-4]):
                array, buffer = change(np.load(buffer)), io.BytesIO()
                np.save(buffer, array)
            new.writestr(name, buffer.getvalue())
    return folder / "m"


def test_a_future_version_is_refused_on_loading(tmp_path):
    assert isinstance(load(edited(tmp_path)), SVC)
    with pytest.raises(ValueError, match=r"m: .*format version 4.*upgrade minisvm"):
        load(edited(tmp_path, version=4))


@pytest.mark.parametrize("fixture", [name for name in EXPECTED["models"] if name[0] == "v"])
def test_an_array_of_the_wrong_shape_or_range_is_refused_on_loading(tmp_path, fixture):
    for name in set(np.load(FIXTURES / fixture).files) - {"header.json", "n_iter", "classes"}:
        for change in (lambda a: np.append(a, np.ones(1, a.dtype)), lambda a: a[None]):
            with pytest.raises(ValueError, match="damaged"):
                load(edited(tmp_path, fixture, {name: change}))


@pytest.mark.parametrize(
    "changes",
    [
        {"estimator": "KernelModel"},
        {"estimator": "SVR"},
        {"n_features": 7},
        {"parameters": {"C": -1}},
        {"parameters": {"colour": 1}},
        {"kernel": {"kind": "rbf", "gamma": "auto", "degree": 3, "coef0": 0}},
        {"kernel": {"kind": "linear", "gamma": 0, "degree": 3, "coef0": 0}},
        {"feature_names": ["a"]},
        {"layout": {"width": 9}},
        {"certificates": [{}]},
        {"arrays": {"dual_coef": lambda a: a * np.nan}},
        {"arrays": {"n_support": lambda a: a + 1}},
        {"arrays": {"scale_columns": lambda a: a + 3}},
        {"arrays": {"scale_columns": lambda a: a * 0}},
        {"fixture": "v1-SVC-sparse.model", "arrays": {"sparse_indices": lambda a: a[::-1]}},
        {"fixture": "v1-SVC-sparse.model", "arrays": {"sparse_indptr": lambda a: a + 1}},
    ],
)
def test_fields_that_disagree_are_refused_on_loading(tmp_path, changes):
    with pytest.raises(ValueError, match="m: the model file is damaged"):
        load(edited(tmp_path, **changes))


LAYOUT = load(TABLES / "v3-encoded.model").layout_


@pytest.mark.parametrize("key", sorted(LAYOUT))
@pytest.mark.parametrize("value", [None, [None], "?", {}])
def test_a_layout_with_a_value_of_the_wrong_type_is_refused_on_loading(tmp_path, key, value):
    layout = {**LAYOUT, key: value}
    path = edited(tmp_path, "tables/v3-encoded.model", layout=layout)
    if (key, value) == ("label", None):  # As for a table without labels.
        assert load(path).layout_ == layout
    else:
        with pytest.raises(ValueError, match="m: the model file is damaged"):
            load(path)


def test_foreign_files_are_refused_and_pickles_are_not_run(tmp_path):
    class Marker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    np.savez(archive := io.BytesIO(), X=X)
    for content in (b"", b"1 1:0.5\n", b"a,b\n1,2\n", pickle.dumps(Marker()), archive.getvalue()):
        (tmp_path / "m").write_bytes(content)
        with pytest.raises(ValueError, match="m: not a model file"):
            load(tmp_path / "m")
    with pytest.raises(ValueError, match=r"damaged.*pickle"):
        load(edited(tmp_path, arrays={"support": lambda a: np.array([Marker()] * 3)}))
    assert os.listdir(tmp_path) == ["m"]


@given(st.integers(0, 10**6), st.integers(0, 255))
def test_a_cut_or_changed_byte_is_refused_or_harmless(tmp_path, place, flip):
    whole = FIXTURES / "v1-SVC.model"
    content = bytearray(whole.read_bytes())
    content[(place := place % len(content))] ^= flip
    (tmp_path / "cut").write_bytes(content[:place])
    with pytest.raises(ValueError, match=r"cut short|not a model file"):
        load(tmp_path / "cut")
    (tmp_path / "m").write_bytes(content)
    try:
        model = load(tmp_path / "m")
    except ValueError as error:
        assert "damaged" in str(error) or "not a model file" in str(error)
    else:
        assert_same(model.predict_proba(X), load(whole).predict_proba(X))


@pytest.mark.parametrize("kind", ["M8", "m8"])
def test_a_model_of_dates_or_durations_still_takes_other_units(round_trip, kind):
    days = np.arange(30)[:, None].astype(f"{kind}[D]")
    model = SVR(scale=True).fit(days.astype(f"{kind}[us]"), X[:, 0])
    loaded, expected = round_trip(model, days), model.predict(days.astype(f"{kind}[us]"))
    assert np.dtype(loaded.fitted_.time_unit) == f"{kind}[us]" and np.ptp(expected) > 0
    for unit in ("D", "s", "ns"):
        assert_same(loaded.predict(days.astype(f"{kind}[{unit}]")), expected)
