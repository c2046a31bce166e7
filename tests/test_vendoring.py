"""The package works wherever it is copied. Each test runs a Python that sees only NumPy."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
USE = """
from pathlib import Path
import numpy as np
X = np.random.RandomState(0).randn(40, 2) + 4 * (np.arange(40) % 2)[:, None]
np.savetxt("data.csv", np.c_[X, np.arange(40) % 2], delimiter=",")
X, y = svm.read_data("data.csv")
for name in ("SVC", "NuSVC", "TwinSVC", "SVR", "NuSVR", "OneClassSVM"):
    model = getattr(svm, name)().fit(X, y)
    svm.save(model, "model")
    assert type(svm.load("model")) is type(model) and model.certificates_[0].optimal
    assert np.array_equal(svm.load("model").predict(X), model.predict(X))
assert svm.cross_validate(svm.SVC(), X, y).score == 1
svm.export(model, "model.c")
assert "double model_predict" in Path("model.c").read_text("utf-8")
assert main(["train", "data.csv"]) == main(["predict", "data.csv", "data.csv.model", "out"]) == 0
assert np.array_equal(np.loadtxt("out"), y)
"""


def copy(source, target):
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"))


@pytest.fixture(scope="module")
def only_numpy(tmp_path_factory):
    folder, site = tmp_path_factory.mktemp("site"), Path(np.__file__).parents[1]
    for name in ("numpy", "numpy.libs"):
        if (site / name).exists():
            (copy if sys.platform == "win32" else os.symlink)(site / name, folder / name)
    return folder


@pytest.fixture
def python(tmp_path, only_numpy):
    """Run code in an empty folder, without site-packages or Python's environment variables."""

    def run(path, *parts):
        (tmp_path / "work").mkdir(exist_ok=True)
        start = f"import sys; sys.path += {[str(path), str(only_numpy)]!r}"
        code = "\n".join([start, *map(textwrap.dedent, parts)])
        call(sys.executable, "-I", "-S", "-B", "-W", "error", "-c", code, cwd=tmp_path / "work")

    return run


def call(*command, cwd):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("zipped", [False, True])
def test_the_folder_works_under_another_name_inside_another_package(tmp_path, python, zipped):
    copy(ROOT / "minisvm", tmp_path / "lib/app/vendor/svm")
    for package in ("app", "app/vendor"):
        (tmp_path / "lib" / package / "__init__.py").touch()
    path = tmp_path / "lib"
    python(
        shutil.make_archive(path, "zip", path) if zipped else path,
        """
        from importlib.util import find_spec
        assert not any(map(find_spec, ["minisvm", "scipy", "sklearn", "matplotlib", "pytest"]))
        from app.vendor import svm
        from app.vendor.svm.cli import main
        """,
        USE,
    )
    import minisvm

    assert type(minisvm.load(tmp_path / "work/model")) is minisvm.OneClassSVM


def test_qp_works_when_copied_alone(tmp_path, python):
    copy(ROOT / "minisvm/qp", tmp_path / "lib/quadratic")
    python(
        tmp_path / "lib",
        """
        import numpy as np
        from quadratic import certify, solve_qp
        problem, row = (np.eye(2), [-3, 0], 0, 2), {"A_eq": [[1, 1]], "b_eq": [3]}
        for solver in ("active-set", "smo"):
            x = solve_qp(*problem, **row, solver=solver).x
            assert np.allclose(x, [2, 1]) and certify(*problem, x, **row).optimal
        """,
    )


def test_it_trains_where_threads_and_processes_cannot_start(python):
    python(
        ROOT,
        """
        import threading
        tries = []
        def refuse(thread):
            tries.append(thread)
            raise RuntimeError("can't start new thread")
        threading.Thread.start = refuse
        sys.modules["_multiprocessing"] = None
        def guard(event, args):
            if event in ("os.fork", "os.exec", "os.posix_spawn", "os.system", "subprocess.Popen"):
                raise PermissionError(event)
        import numpy
        sys.addaudithook(guard)
        import minisvm as svm
        from minisvm.cli import main
        from minisvm.engine import threads
        threads.blas = lambda: threads.Blas(lambda: 4, lambda count: None)  # As on four cores.
        """,
        USE,
        """
        assert main(["grid", "--jobs", "2", "data.csv"]) == 1
        X = np.random.RandomState(0).randn(1500, 30)
        model = svm.SVC().fit(X, X[:, 0] > 0)
        assert model.certificates_[0].optimal and model.score(X, X[:, 0] > 0) > 0.95 and tries
        """,
    )


@pytest.mark.parametrize("module", ["_ctypes", "threading", "concurrent"])
def test_it_trains_on_a_python_that_was_built_without(python, module):
    python(
        ROOT,
        f"""
        import numpy as np
        X = np.random.RandomState(0).randn(1500, 30)
        for name in list(sys.modules):
            if name.partition(".")[0] in ("ctypes", "threading", "concurrent"):
                del sys.modules[name]
        sys.modules[{module!r}] = None
        import minisvm
        assert minisvm.SVC().fit(X, X[:, 0] > 0).score(X, X[:, 0] > 0) > 0.95
        """,
    )


def test_importing_loads_no_more_of_numpy(python):
    python(
        ROOT,
        """
        import numpy
        before = set(sys.modules)
        import minisvm
        assert not [name for name in set(sys.modules) - before if name.startswith("numpy")]
        """,
    )


def test_importing_writes_and_changes_nothing(python):
    python(
        ROOT,
        """
        import locale, logging, os, random, signal, threading, warnings
        import numpy as np
        def state():
            return repr([
                os.environ, os.getcwd(), os.listdir(), sys.path, sys.meta_path, warnings.filters,
                sys.getrecursionlimit(), sys.excepthook, sys.stdout, sys.stderr,
                logging.root.handlers, logging.root.level, locale.setlocale(locale.LC_ALL),
                signal.getsignal(signal.SIGINT), threading.enumerate(), random.getstate(),
                np.random.get_state(), np.geterr(), np.get_printoptions(),
            ])
        before, events = state(), []
        def watch(event, args):
            writes = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)
            changes = ("os.mkdir", "os.putenv", "os.fork", "subprocess.", "socket.", "ctypes.dl")
            if writes or event.startswith(changes):
                events.append((event, args))
        sys.addaudithook(watch)
        import minisvm
        assert not {"minisvm.cli", "minisvm.formats", "minisvm.plot"} & sys.modules.keys()
        import minisvm.cli
        assert state() == before and not events, events
        open("written", "w").close()
        assert events and state() != before  # The watch does see a write.
        """,
    )


@pytest.mark.skipif(
    not os.environ.get("MINISVM_INSTALL_TESTS"),
    reason="builds and installs the package: set MINISVM_INSTALL_TESTS",
)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout_it_trains_and_predicts(
    tmp_path, python, only_numpy, source
):
    copy(ROOT / "minisvm", (tree := tmp_path / "tree") / "minisvm")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, tree)
    if source == "wheel":
        call(sys.executable, "-m", "build", "--wheel", cwd=tree)
        (package,) = (tree / "dist").glob("minisvm-*-py3-none-any.whl")
    else:
        author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
            call("git", *author, *command, cwd=tree)
        package = f"git+{tree.as_uri()}"
    call(sys.executable, "-m", "venv", "--without-pip", env := tmp_path / "env", cwd=tmp_path)
    pip = (sys.executable, "-m", "pip", "--python", env / "bin/python")
    call(*pip, "install", "--no-deps", package, cwd=tmp_path)
    shutil.rmtree(tree)
    (site,) = env.glob("lib/*/site-packages")
    assert (site / "minisvm/py.typed").exists()
    python(site, "import minisvm as svm; from minisvm.cli import main", USE)
    (site / "numpy.pth").write_text(str(only_numpy))
    command, work = env / "bin/minisvm", tmp_path / "work"
    assert "Certificate: optimal" in call(command, "train", "data.csv", "m", cwd=work)
    assert "Accuracy = 100%" in call(command, "predict", "data.csv", "m", "out", cwd=work)


def test_the_single_file_trains_and_solves_by_itself(tmp_path, python):
    call(sys.executable, "-m", "scripts.single_file", tmp_path / "lib/svm.py", cwd=ROOT)
    python(
        tmp_path / "lib",
        """
        import svm
        f = svm.svc([[0], [2]], [-1, 1], svm.linear)
        assert f.certificate.optimal and f([[1], [3]]).tolist() == [0, 2]
        assert abs(svm.solve_qp([[2]], [-4], A_ub=[[1]], b_ub=[1]).x[0] - 1) < 1e-9
        """,
    )
