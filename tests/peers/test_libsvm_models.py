"""Model files, exchanged with LIBSVM in both directions."""

import ctypes

import numpy as np
import pytest

from minisvm import load, read_data
from minisvm.cli import main

core = pytest.importorskip("libsvm.svm")
svm = pytest.importorskip("libsvm.svmutil")

random = np.random.RandomState(1)
LABELS = np.array([7, -2, 5, 3])[np.arange(160) % 4]  # Not in sorted order.
ROWS = (random.randn(160, 4) + 2 * np.eye(4)[np.arange(160) % 4]).round(3)
ROWS = np.column_stack([ROWS, (np.arange(160) >= 80) * random.rand(160)])  # Unseen in training.


class Exchange:
    """80 training rows and 80 test rows, as files and as LIBSVM holds them."""

    def __init__(self, folder, flags, labels=LABELS):
        self.flags, self.model = flags, str(folder / "model")
        self.train, self.test, self.out = (str(folder / name) for name in ("train", "test", "out"))
        self.X, rows = ROWS[80:], [{j: v for j, v in enumerate(r, 1) if v} for r in ROWS.tolist()]
        if "-t 4" in flags:
            K = np.exp(-0.2 * np.square(ROWS[:, None] - ROWS[:80]).sum(axis=2))
            self.X, rows = K[80:], [dict(enumerate([i + 1, *r])) for i, r in enumerate(K.tolist())]
        lines = [
            f"{label} " + " ".join(f"{j}:{v}" for j, v in row.items()) + "\n"
            for label, row in zip(labels, rows)
        ]
        # Reversed, so that a precomputed row's serial number is not its place in the file.
        (folder / "train").write_text("".join(lines[79::-1]))
        (folder / "test").write_text("".join(lines[80:]))
        self.labels, self.rows = labels.tolist(), rows

    def libsvm_writes(self):
        problem = svm.svm_problem(self.labels[:80], self.rows[:80], isKernel="-t 4" in self.flags)
        svm.svm_save_model(self.model, svm.svm_train(problem, self.flags + " -q"))

    def minisvm_writes(self):
        assert main(["train", "-q", "--libsvm", *self.flags.split(), self.train, self.model]) == 0

    def libsvm_predicts(self, probabilities=False):
        """Through the C functions: `svm_predict` overruns a buffer for nu-SVC with many classes."""
        model = svm.svm_load_model(self.model)
        k, predicted, values = model.get_nr_class(), [], []
        call = (
            core.libsvm.svm_predict_probability if probabilities else core.libsvm.svm_predict_values
        )
        buffer = (ctypes.c_double * (k if probabilities else k * (k - 1) // 2))()
        for row in self.rows[80:]:
            nodes = core.gen_svm_nodearray(row, isKernel="-t 4" in self.flags)[0]
            predicted.append(call(model, nodes, buffer))
            values.append(list(buffer))
        return np.array(predicted), np.array(values), model.get_labels()

    def minisvm_predicts(self):
        assert main(["predict", "-q", self.test, self.model, self.out]) == 0
        return np.loadtxt(self.out)


@pytest.mark.parametrize("writer", ["libsvm_writes", "minisvm_writes"])
@pytest.mark.parametrize("kernel", range(5))
@pytest.mark.parametrize(("kind", "k"), [(0, 2), (0, 4), (1, 2), (1, 4), (2, 4), (3, 4), (4, 4)])
def test_both_programs_predict_the_same_from_one_file(tmp_path, kind, k, kernel, writer):
    labels = LABELS if k == 4 else np.where(LABELS > 4, 1, -1)
    files = Exchange(tmp_path, f"-s {kind} -t {kernel} -g 0.05 -r 0.3 -d 2", labels)
    getattr(files, writer)()
    theirs, values, order = files.libsvm_predicts()
    model, clear = load(files.model), np.full(80, True)
    if kind < 2:
        i, j = np.triu_indices(k, 1)
        f = np.zeros((80, k, k))
        f[:, i, j], f[:, j, i] = values, -values
        votes = np.sort((f > 0).sum(axis=2))
        clear = votes[:, -1] > votes[:, -2]  # LIBSVM gives a tie to its first class.
        place = np.argsort(order)
        values = f[:, place[i], place[j]] * (-1 if k == 2 else 1)
        model.set_params(decision_function_shape="ovo")
    ours = model.decision_function(files.X) if kind < 3 else model.predict(files.X)
    np.testing.assert_allclose(ours.reshape(80, -1), values, atol=1e-9)
    np.testing.assert_allclose(files.minisvm_predicts()[clear], theirs[clear], atol=1e-9)
    assert clear.sum() >= 75 and len(set(theirs)) > 1


@pytest.mark.parametrize("flags", ["-t 0", "-t 2", "-t 4", "-s 3", "-s 2"])
def test_libsvm_predicts_from_our_file_what_the_fitted_model_does(tmp_path, flags):
    files = Exchange(tmp_path, flags, np.where(LABELS > 4, 9, 2))
    assert main(["train", "-q", *flags.split(), files.train, files.model]) == 0
    ours = files.minisvm_predicts()
    files.minisvm_writes()
    np.testing.assert_allclose(files.libsvm_predicts()[0], ours, atol=1e-9)


@pytest.mark.parametrize("writer", ["libsvm_writes", "minisvm_writes"])
@pytest.mark.parametrize("k", [2, 4])
def test_both_programs_give_the_same_probabilities(tmp_path, writer, k):
    files = Exchange(tmp_path, "-b 1", LABELS if k == 4 else np.where(LABELS > 4, 9, 2))
    getattr(files, writer)()
    _, theirs, order = files.libsvm_predicts(probabilities=True)
    ours = load(files.model).predict_proba(files.X)
    # LIBSVM couples the pairs by iterating to a tolerance of 0.005 / k; we solve exactly.
    np.testing.assert_allclose(ours, theirs[:, np.argsort(order)], atol=1e-9 if k == 2 else 5e-3)


@pytest.mark.parametrize("flags", ["-t 0", "-t 2 -b 1", "-t 4", "-s 1"])
@pytest.mark.parametrize("classes", [(-1, 1), (0, 1), (2, 9)])
def test_libsvms_decision_values_have_the_signs_of_ours(tmp_path, flags, classes):
    files = Exchange(tmp_path, flags, np.take(classes, LABELS > 4))
    assert main(["train", "-q", *flags.split(), files.train, files.model]) == 0
    model = load(files.model)
    ours = model.decision_function(read_data(files.test, like=model, drop_unseen=True)[0])
    files.minisvm_writes()
    files.rows = [{j: v for j, v in row.items() if j < 5 or "4" in flags} for row in files.rows]
    _, theirs, order = files.libsvm_predicts()
    assert order == [classes[1], classes[0]]
    np.testing.assert_allclose(theirs.ravel(), ours, atol=1e-9)


@pytest.mark.parametrize("kind", [2, 3])
def test_probability_lines_that_we_do_not_use_are_skipped(tmp_path, kind):
    files = Exchange(tmp_path, f"-s {kind} -b 1")
    files.libsvm_writes()
    assert "\nprob" in (tmp_path / "model").read_text()
    np.testing.assert_allclose(files.minisvm_predicts(), files.libsvm_predicts()[0], atol=1e-9)


def test_libsvm_gets_a_linear_model_of_unscaled_data_right(tmp_path, data):
    path, model = str(data / "libsvm/breast-cancer"), str(tmp_path / "model")
    assert main(["train", "-q", "-t", "0", path, model]) == 0
    ours = load(model).decision_function(read_data(path)[0])
    assert main(["train", "-q", "-t", "0", "--libsvm", path, model]) == 0
    values = svm.svm_predict(*svm.svm_read_problem(path), svm.svm_load_model(model), "-q")[2]
    np.testing.assert_allclose(np.ravel(values), ours, atol=1e-9)
