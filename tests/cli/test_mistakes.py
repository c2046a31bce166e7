"""A mistake gets one line, and no accident costs a file."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import minisvm
from minisvm.cli import training

from .conftest import SIGNS, X, libsvm_lines, write

ROOT = str(Path(minisvm.__file__).parents[1])


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("trian signs", "invalid choice: 'trian'"),
        ("train", "required: DATA"),
        ("train --colour signs", "unrecognized arguments: --colour"),
        ("train -g 0,5 signs", "-g/--gamma: .*dot for the decimal mark, got '0,5'"),
        ("train -c 1,5 signs", "-c/--cost: .*dot for the decimal mark, got '1,5'"),
        ("train -c -1 signs", "-c/--cost: must be positive, got '-1'"),
        ("train -c nan signs", "-c/--cost: must be positive"),
        ("train -d 2.5 signs", "-d/--degree: must be a whole number"),
        ("train -h 2 signs", "-h/--shrinking: must be 0 or 1"),
        ("train -s 5 signs", "-s/--type: must be one of 0 c_svc"),
        ("train -v 1 signs", "-v/--folds: must be a whole number from 2"),
        ("train -v 46 signs", "signs: .*number of rows, got 46"),
        ("train -w1 1,5 signs", "-w1 must be a finite number.*'1,5'"),
        ("train --twin -s 1 signs", "--twin goes with -s 0"),
        ("grid -s 2 signs", "no score to search by"),
        ("train -s 2 -v 46 signs", "signs: .*number of rows, got 46"),
        ("train --no-label signs", "signs: there are no labels"),
        ("train --label colour pets.csv", "pets.csv: .*named 'colour'"),
        ("train --label 1 pets.csv", "pets.csv: line 2, column 4 .*use --label, --features or --h"),
        ("train -s 3 pets.csv", "pets.csv: .*must hold numbers.*'ant'"),
        ("train absent", "absent: No such file"),
        ("train . m", r"\.: Is a directory"),
        ("train m", "m: line 1: not UTF-8 text"),
        ("grid --log2c 1,5 signs", "--log2c: must be BEGIN,END,STEP"),
        ("grid --log2c 1,5,-1 signs", "--log2c: must be BEGIN,END,STEP"),
        ("grid --log2c 1,5,1e-9 signs", "at most 1000 steps"),
        ("grid -c 1 --log2c 1,5,1 signs", "C is both fixed"),
        ("predict m signs", "signs: not a model file"),
        ("predict -b 1 signs m out", "m: -b 1 needs a classifier that was trained with -b 1"),
        ("predict signs m signs", "destroy the input signs"),
        ("predict signs m ./m", "destroy the input m"),
    ],
)
def test_a_mistake_in_the_command_gets_one_line(run, command, message):
    run("train signs m")
    assert re.search(message, run.fails(command))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["1 1:0,5 2:3", "-1 1:1,5 2:4"], "line 1, '1:0,5'.*decimal mark is a dot"),
        (["0.2 1:0", "0.7 1:1", "1.5 1:5"], r"line 1: .*regression model \(-s 3\).*got 0.2\n"),
        (["# note", "1 1:0", "", "1.5 1:5"], r"line 4: .*regression model \(-s 3\)"),
        (["nan 1:0", "1 1:1"], "line 1: .*'nan'.*use --text-labels"),
        (["-1 1:nan", "1 1:1"], "line 1, '1:nan'"),
        (["1 1:1", "-1 1000000000000:1"], "line 2.*largest index"),
        (["a,b,y", "1,2,x", "3,,z"], r"line 3, column 2 \('b'\): the cell is empty"),
        (["0,1,2", "0.5,1,1", "1.5,2,0"], "line 1: .*--header or --no-header"),
        (["1 1:1", "1 1:2"], ".*at least 2 classes"),
        ([], "there are no rows"),
    ],
)
@pytest.mark.parametrize("command", ["train", "grid -v 2"])
def test_a_mistake_in_the_data_is_named_with_its_file_and_line(run, command, lines, message):
    write("bad", lines)
    assert re.match(f"minisvm: bad: {message}", run.fails(f"{command} bad"))


def test_a_kernel_that_overflows_leaves_no_model_and_no_output(run):
    write("huge", libsvm_lines(SIGNS, X * 1000))
    assert re.search("huge: .*poly.*overflow", run.fails("train -t 1 -g 1 -d 60 huge"))
    run("train -t 1 signs m")
    write("far", ["1 1:1", "", "1 1:1e200"])
    assert re.search("far: line 3: .*overflow", run.fails("predict far m out"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("signs absent/m", "absent/m: there is no folder"),
        ("signs .", "names a folder"),
        ("signs new/", "names a folder"),
        ("signs ./signs", "destroy the input signs"),
        ("signs link", "destroy the input signs"),
        ("--libsvm --scale signs", "cannot hold the scaling"),
        ("--libsvm --twin signs", "cannot hold a Twin SVM"),
        ("--libsvm pets.csv", "only labels that are whole numbers"),
    ],
)
@pytest.mark.parametrize("command", ["train", "grid"])
def test_a_model_that_cannot_be_saved_is_refused_before_training(
    run, monkeypatch, command, arguments, message
):
    (os.link if sys.platform == "win32" else os.symlink)("signs", "link")
    monkeypatch.setattr(minisvm.estimators.kernel_model.KernelModel, "prepare", None)
    assert message in run.fails(f"{command} {arguments}")


def interrupt(progress):
    raise KeyboardInterrupt


def test_ctrl_c_during_a_fit_leaves_the_old_model(run, monkeypatch):
    write("m", ["old"])
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(training, "follower", lambda *_: interrupt)
    assert run("train signs m", 130) == ("", "minisvm: interrupted\n")
    assert Path("m").read_text() == "old\n" and len(os.listdir()) == 4


def test_ctrl_c_ends_the_worker_processes(run, monkeypatch):
    from multiprocessing import active_children

    workers = []

    def interrupted(*args, executor, **options):
        executor.submit(time.sleep, 3600)
        workers.extend(active_children())
        raise KeyboardInterrupt

    monkeypatch.setattr(training, "grid_search", interrupted)
    assert run("grid -j 2 signs", 130) == ("", "minisvm: interrupted\n")
    assert workers and not any(worker.is_alive() for worker in workers)


@pytest.mark.parametrize("command", ["train signs old", "predict targets m old"])
def test_a_full_disk_leaves_the_old_file(run, command):
    resource = pytest.importorskip("resource")
    run("train -s 3 targets m")
    write("old", ["old"])
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
    try:
        message = run.fails(command)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert message == "minisvm: old: File too large\n"


def test_output_to_the_screen_holds_nothing_else(run):
    run("train --libsvm signs m")
    out, err = run("train --libsvm signs /dev/stdout")
    assert out == Path("m").read_text() and "Certificate" in err
    assert run("predict signs m /dev/stdout") == run("predict signs m -") == run("predict signs m")


def test_training_needs_no_standard_output(run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        assert run("train signs m") == ("", "")
    assert minisvm.load("m").certificates_[0].optimal


def python_m(command, **streams):
    return subprocess.run(
        [sys.executable, "-m", "minisvm", *command.split()],
        env={**os.environ, "PYTHONPATH": os.pathsep.join([ROOT, "."])},
        stderr=subprocess.PIPE,
        **streams,
    )


def test_data_can_come_from_a_pipe_and_predictions_be_appended_to_a_file(run):
    run("train signs m")
    write("log", ["7"])
    with open("log", "a") as log:
        done = python_m("predict - m /dev/stdout", input=Path("signs").read_bytes(), stdout=log)
    assert done.returncode == 0 and done.stderr.startswith(b"Accuracy")
    assert np.loadtxt("log").tolist() == [7, *minisvm.load("m").predict(X)]


@pytest.mark.parametrize("command", ["train signs", "predict signs m"])
def test_a_closed_pipe_ends_quietly_and_costs_no_model(run, command):
    run("train signs m")
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        done = python_m(command, stdout=closed)
    assert (done.returncode, done.stderr) == (141, b"")
    assert Path("signs.model").exists() == command.startswith("train")
