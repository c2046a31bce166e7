"""LIBSVM's model files, without LIBSVM itself."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minisvm import SVC, SVR, NuSVC, NuSVR, OneClassSVM, TwinSVC, load, save

from .test_model_file import FIXTURES, X, outputs, wide, y

# What LIBSVM makes of the rows `7 1:0`, `2 1:2` and `5 1:4` with -t 0 -c 10.
THREE = """svm_type c_svc
kernel_type linear
nr_class 3
total_sv 3
rho -1 -1 -3
label 7 2 5
nr_sv 1 1 1
SV
0.5 0.125 1:0
-0.5 0.5 1:2
-0.125 -0.5 1:4
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "m").write_bytes(text.encode())
        return load(tmp_path / "m")

    return read


@pytest.fixture
def exchange(tmp_path):
    def exchange(model):
        save(model, tmp_path / "m", libsvm=True)
        return load(tmp_path / "m")

    return exchange


def test_classes_in_any_order_become_the_model_that_fit_gives(read):
    loaded = read(THREE)
    fitted = SVC(kernel="linear", C=10, tol=1e-10).fit([[0], [2], [4]], [7, 2, 5])
    for name in ("classes_", "support_vectors_", "n_support_", "dual_coef_", "intercept_", "coef_"):
        np.testing.assert_allclose(getattr(loaded, name), getattr(fitted, name), atol=1e-8)
    assert loaded.predict([[0.9], [1.1], [3.1]]).tolist() == [7, 2, 5]


@pytest.mark.parametrize(
    "text",
    [
        THREE.replace("\n", " \r\n"),
        THREE.replace("\n", "\r"),
        THREE.replace(" ", "\t"),
        "\ufeff\n" + THREE.replace("\n", "\n\n"),
        "label 7 2 5\n" + THREE.replace("label 7 2 5\n", "prob_density_marks 1 2\n"),
    ],
)
def test_line_ends_spacing_and_the_order_of_keys_do_not_matter(read, text):
    assert read(text).coef_.tolist() == read(THREE).coef_.tolist()


@pytest.mark.parametrize("estimator", [SVC, NuSVC, OneClassSVM, SVR, NuSVR])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "sigmoid", "precomputed"])
def test_a_written_model_reads_back_with_the_same_outputs(exchange, estimator, kernel):
    rows = X @ X.T if kernel == "precomputed" else X
    model = estimator(kernel=kernel, gamma=0.02, coef0=0.5, degree=2).fit(rows, y)
    np.testing.assert_allclose(
        *(np.column_stack([*outputs(m, rows).values()]) for m in (model, exchange(model))),
        atol=1e-9,
    )


@pytest.mark.parametrize("k", [2, 3])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_probabilities_and_wide_rows_read_back(exchange, k, kernel):
    model = SVC(kernel=kernel, probability=True).fit(wide(X), y % k)
    loaded = exchange(model)
    np.testing.assert_allclose(loaded.predict_proba(wide(X)), model.predict_proba(wide(X)))


def test_a_model_with_no_support_vectors_reads_back(exchange):
    for kernel in ("rbf", "linear"):
        assert exchange(SVR(epsilon=9, kernel=kernel).fit(X, y)).predict(X[:2]).tolist() == [1, 1]


@pytest.mark.parametrize("k", [2, 3])
def test_a_linear_model_of_unscaled_data_keeps_its_digits(exchange, k):
    rows = X * [1, 1e7, 1] + [0, 0, 1e5]
    model = SVC(kernel="linear", decision_function_shape="ovo").fit(rows, y % k)
    loaded = exchange(model).set_params(decision_function_shape="ovo")
    np.testing.assert_allclose(
        loaded.decision_function(rows), model.decision_function(rows), atol=1e-8
    )


def test_support_vectors_keep_all_their_digits(exchange):
    rows = [[100000001], [100000003]]
    assert exchange(SVC(gamma=1).fit(rows, [1, -1])).predict(rows).tolist() == [1, -1]


def test_columns_keep_their_places_when_the_first_and_last_are_all_zero(exchange):
    model = SVC().fit(rows := np.pad(X, [(0, 0), (1, 1)]), y)
    model.layout_ = {"format": "libsvm", "base": 0, "width": 5}
    loaded = exchange(model)
    assert np.array_equal(loaded.support_vectors_, rows[model.support_])


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_rows_of_any_width_count_as_if_padded_with_zeros(exchange, tmp_path, kernel):
    model = SVR(kernel=kernel, gamma=0.1, tol=1e-10)
    save(exchange(model.fit(X[:, :2], y)), tmp_path / "native")
    loaded, padded = load(tmp_path / "native"), model.fit(X * [1, 1, 0], y)
    np.testing.assert_allclose(loaded.predict(X), padded.predict(X), atol=1e-7)
    np.testing.assert_allclose(loaded.predict(X[:, :1]), padded.predict(X * [1, 0, 0]), atol=1e-7)
    with pytest.raises(ValueError, match="expecting 2 features"):
        loaded.fit(X[:, :2], y).predict(X)


def test_a_precomputed_row_may_not_be_too_short(exchange):
    with pytest.raises(ValueError, match="expecting"):
        exchange(SVC(kernel="precomputed").fit(X @ X.T, y)).predict(X @ X[:3].T)


@pytest.mark.parametrize(
    ("model", "labels", "reason"),
    [
        (TwinSVC(), y, "Twin SVM"),
        (SVC(scale=True), y, "scaling"),
        (SVC(), y.astype(str), "whole numbers"),
        (SVC(), y > 0, "whole numbers"),
        (SVC(), y + 2.0**31, "whole numbers below"),
    ],
)
def test_what_the_format_cannot_hold_is_refused(tmp_path, model, labels, reason):
    with pytest.raises(ValueError, match=f"LIBSVM's format.*{reason}"):
        save(model.fit(X, labels), tmp_path / "m", libsvm=True)
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("c_svc", "d_svc", "line 1: svm_type must be one of"),
        ("linear", "rbf", "no line gamma"),
        ("linear", "rbf\ngamma 0,5", "line 3: gamma must be 1 finite number.*'0,5'"),
        ("linear", "precomputed", "0:serial"),
        ("nr_class 3", "nr_class 1", "line 3: nr_class must be 2"),
        ("nr_class 3", "nr_class 2000000000", "line 5: rho"),
        ("nr_class", "bias 1\nnr_class", "line 3: unknown or repeated key 'bias'"),
        ("rho -1", "rho nan", "line 5: rho must be 3 finite"),
        ("7 2 5", "7 2 2", "line 6: label must be all different"),
        ("7 2 5", "7 2 5.5", "line 6: label must be whole"),
        ("1 1 1", "1 1 2", "line 7: nr_sv"),
        ("-0.5 0.5", "-0,5 0.5", "line 10: '-0,5' is not a finite number"),
        ("-0.5 0.5", "-0.5", "line 10: expected 2 numbers"),
        ("1:4", "1000000000000:4", "line 11.*largest index"),
    ],
)
def test_a_mistake_is_named_with_its_line(read, old, new, message):
    with pytest.raises(ValueError, match=f"m: .*{message}"):
        read(THREE.replace(old, new))


def test_a_file_cut_at_any_byte_is_refused(read):
    for length in range(len(THREE)):
        with pytest.raises(ValueError, match="m: "):
            read(THREE[:length])


@given(st.integers(0, 10**6), st.integers(0, 3), st.text("0123456789 -.:e\nSV,\0é", max_size=3))
def test_a_damaged_file_gives_a_working_model_or_a_value_error(read, place, lost, gained):
    text = (FIXTURES / "libsvm-3.37.model").read_text()
    place %= len(text)
    try:
        model = read(text[:place] + gained + text[place + lost :])
    except ValueError as error:
        assert "m: " in str(error) and "\n" not in str(error)
    else:
        assert np.isin(model.predict(X), model.classes_).all()


def test_a_liblinear_model_is_named(read):
    with pytest.raises(ValueError, match="m: this is a LIBLINEAR model"):
        read("solver_type L2R_LR\nnr_class 2\nlabel 1 -1\nnr_feature 1\nbias -1\nw\n0.5\n")


def test_of_two_classes_the_positive_is_written_first(tmp_path):
    save(
        SVC(kernel="linear", C=10, tol=1e-10).fit([[1], [3]], [-1, 1]), tmp_path / "m", libsvm=True
    )
    header, vectors = (tmp_path / "m").read_text().split("SV\n")
    assert "\nlabel 1 -1\n" in header
    written = np.array(vectors.replace("1:", "").split(), float)
    np.testing.assert_allclose(written, [0.5, 3, -0.5, 1])
