"""Imports run one way, so the reference can be read, copied and run without the rest."""

import ast
import shutil
import subprocess
import sys
import sysconfig
from graphlib import TopologicalSorter
from importlib.util import find_spec, resolve_name
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import minisvm
from minisvm import textbook
from minisvm.kernels import rbf
from scripts.single_file import single_file

from ..estimators.common import blobs
from ..qp import general, kkt, strategies

PACKAGE = Path(minisvm.__file__).parent
REFERENCE = ["qp", "kernels", "formulations", "textbook"]
LAYERS = [*REFERENCE, "engine", "estimators"]  # From the bottom. Above them are the tools.


def module_name(path):
    parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


FILES = {module_name(path): path for path in PACKAGE.rglob("*.py")}


def imports(path):
    """Every module that a file names, wherever the import stands."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = module_name(path.with_name("__init__.py"))
            base = resolve_name("." * node.level + (node.module or ""), package)
            names = (f"{base}.{alias.name}" for alias in node.names)
            yield from (name if name in FILES else base for name in names)


@pytest.fixture(scope="module")
def graph():
    return {name: set(imports(path)) - {name} for name, path in FILES.items()}


def layer(name):
    part = f"{name}.".split(".")[1]
    return LAYERS.index(part) if part in LAYERS else len(LAYERS)


def is_standard(name):
    origin = find_spec(name.partition(".")[0]).origin
    is_beside_python = origin.startswith(sysconfig.get_path("stdlib")) and "-packages" not in origin
    return origin in ("built-in", "frozen") or is_beside_python


def test_the_reference_imports_only_numpy_the_standard_library_and_itself(graph):
    reference = {name for name in graph if layer(name) < len(REFERENCE)}
    outside = set().union(*(graph[name] for name in reference)) - reference
    assert [name for name in outside if not is_standard(name)] == ["numpy"]


def test_each_layer_imports_only_from_those_below(graph):
    edges = [(name, other) for name in graph for other in graph[name] if other in FILES]
    assert ("minisvm.textbook", "minisvm.qp.solve") in edges
    assert [(name, other) for name, other in edges if layer(other) > layer(name)] == []


def test_no_files_import_in_a_circle(graph):
    """The package's own `__init__` names its tools for type checkers, and they read its version."""
    rest = {name: others for name, others in graph.items() if name != "minisvm"}
    assert set(TopologicalSorter(rest).static_order()) >= set(rest)  # A circle raises.


def test_a_fit_and_a_prediction_enter_only_the_reference():
    X, y = blobs(k=2)
    entered = set()
    sys.setprofile(lambda frame, *_: entered.add(frame.f_code.co_filename))
    try:
        textbook.svc(X, 2 * y - 1, rbf)(X)
    finally:
        sys.setprofile(None)
    names = [name for name, path in FILES.items() if str(path) in entered]
    assert "minisvm.qp.smo" in names and max(map(layer, names)) < len(REFERENCE)


def run_without_minisvm(code, folder):
    program = f"import sys; sys.modules['minisvm'] = None; {code}"
    done = subprocess.run([sys.executable, "-c", program], cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return [float(word) for word in done.stdout.split()]


SOLVE = "*alone.solve_qp([[2]], [-6], 0, 1).x, *alone.solve_qp([[2]], [-6], A_ub=[1], b_ub=2).x"


def test_qp_works_when_copied_alone(tmp_path):
    shutil.copytree(PACKAGE / "qp", tmp_path / "alone")
    assert run_without_minisvm(f"import alone; print({SOLVE})", tmp_path) == approx([1, 2])


def test_the_single_file_works_in_a_fresh_interpreter(tmp_path):
    (tmp_path / "alone.py").write_text(single_file(), encoding="utf-8")
    fit = "alone.svc([[0], [2]], [-1, 1], alone.linear)([[4]])"
    assert run_without_minisvm(f"import alone; print(*{fit}, {SOLVE})", tmp_path) == approx(
        [3, 1, 2]
    )


def test_the_single_file_solves_judges_and_refuses_as_the_package_does(one_file):
    for seed, trait in enumerate(strategies.TRAITS):
        qp, x, *_ = strategies.plant(seed, 8, seed % 3, [trait])
        kkt.assert_solved(qp, one_file.solve_qp(*qp, ["smo", "active-set"][seed % 2]))
        assert one_file.certify(*qp[:4], x, *qp[4:]).optimal
    case = general.plant(0, 6, 2, 8, ["redundant"])
    general.assert_solved(case, one_file.solve_qp(**case.qp._asdict()))
    assert not one_file.certify(**case.qp._asdict(), x=case.x + 1e-6).optimal
    with pytest.warns(one_file.ConvergenceWarning, match="unbounded"):
        one_file.solve_qp([[0]], [-1], 0)
    with pytest.raises(ValueError, match="Q must have shape"):
        one_file.solve_qp(np.eye(3), [1, 1])
