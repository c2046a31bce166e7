"""What differs on Windows, simulated wherever the tests run."""

import errno
import io
import os
import stat
import sys
from pathlib import Path

import numpy as np
import pytest

from minisvm import TwinSVC, load
from minisvm.cli import main

from .conftest import X
from .test_mistakes import python_m


def test_piped_output_is_utf8_whatever_the_code_page(run, monkeypatch):
    run("train --scale pets.csv m")
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        run("predict pets.csv m")
    labels = pipe.buffer.getvalue().decode().splitlines()
    assert labels == load("m").predict(X).tolist() and "猫" in labels


def test_the_null_device_is_not_taken_for_the_standard_output(run, monkeypatch):
    def without_inodes(real):
        device = os.stat_result([stat.S_IFCHR] + [0] * 9)
        return lambda x, **options: device if x in (1, 2, os.devnull) else real(x, **options)

    with monkeypatch.context() as patch:
        patch.setattr(os, "stat", without_inodes(os.stat))
        patch.setattr(os, "fstat", without_inodes(os.fstat))
        out, err = run(f"train signs {os.devnull}")
    assert out.startswith("Data: 45 rows") and not err


@pytest.mark.parametrize(("kind", "status"), [(stat.S_IFIFO, 141), (stat.S_IFREG, 1)])
def test_an_invalid_argument_from_a_pipe_means_that_it_is_closed(
    run, capfd, monkeypatch, kind, status
):
    class Closed(io.StringIO):
        def write(self, text):
            if text:
                raise OSError(errno.EINVAL, "Invalid argument")

    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", Closed())
        patch.setattr(os, "fstat", lambda _: os.stat_result([kind] + [0] * 9))
        assert main(["train", "signs", "m"]) == status
    assert bool(capfd.readouterr().err) == (status == 1) and Path("m").exists()


def test_a_dash_needs_no_device_files(run):
    run("train signs m")
    guard = "lambda event, args: event == 'open' and str(args[0]).startswith('/dev/std') and 1 / 0"
    Path("sitecustomize.py").write_text(f"import sys; sys.addaudithook({guard})")
    with open("piped", "wb") as out:
        done = python_m("train - -", input=Path("signs").read_bytes(), stdout=out)
    assert done.returncode == 0 and Path("piped").read_bytes() == Path("m").read_bytes()


def test_a_problem_too_large_for_memory_is_refused_without_sysconf(run, monkeypatch):
    monkeypatch.delattr(os, "sysconf", raising=False)
    run("train --twin -t 2 signs m")
    rows = np.arange(3e6)[:, None]  # The kernel matrix would be more than any system can address.
    with pytest.raises(ValueError, match=r"needs \d+ GiB"):
        TwinSVC(kernel="rbf", max_basis=None).fit(rows, rows[:, 0] % 2)
