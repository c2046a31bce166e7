"""The promised limits of memory, each measured as the peak of a process of its own."""

import subprocess
import sys
from pathlib import Path

import pytest

WIDE = """
from scipy.sparse import csr_matrix
n, d = 20_000, 100_000
columns = np.arange(80) * 1250 + (1250 * rng.random((n, 80)) ** 4).astype(int)
X = csr_matrix((rng.random(n * 80) / 5, columns.ravel(), np.arange(n + 1) * 80), (n, d))
f = X @ rng.normal(size=d)
y = f > np.median(f)
"""
TALL = """
X = rng.normal(size=(50_000, 8))
y = X[:, 0] * X[:, 1] + 0.1 * rng.normal(size=len(X)) > 0
"""
ADULT = """
X, y = minisvm.read_data(sys.argv[1])
"""
PROGRAM = """
import sys, numpy as np, minisvm
rng = np.random.default_rng(0)
{rows}
model = minisvm.{model}.fit(X, y)
assert all(certificate.optimal for certificate in model.certificates_)
assert model.score(X[:2000], y[:2000]) > 0.84
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def peak_gibibytes(rows, model, *arguments):
    pytest.importorskip("scipy")
    if not Path("/proc/self/status").exists():
        pytest.skip("needs Linux, to read a process's peak memory")
    command = [sys.executable, "-c", PROGRAM.format(rows=rows, model=model), *arguments]
    return int(subprocess.check_output(command, cwd=Path(__file__).parents[2])) / 2**20


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_20_000_sparse_rows_of_100_000_columns_train_in_a_gibibyte_and_a_half(kernel):
    assert peak_gibibytes(WIDE, f"SVC(kernel={kernel!r})") < 1.5


def test_a_kernel_twin_svm_trains_on_50_000_rows_in_two_gibibytes():
    assert peak_gibibytes(TALL, "TwinSVC(kernel='rbf')") < 2


def test_an_rbf_svc_trains_on_the_adult_data_in_one_gibibyte(data):
    assert peak_gibibytes(ADULT, "SVC()", data / "libsvm/a9a.gz") < 1
