"""The blanks fail, any right answer passes, and each usual slip is caught at its own blank."""

import ast
import re
from pathlib import Path

import pytest

from scripts.course.__main__ import main
from scripts.course.blanks import BLANKS, GUIDE, exercises
from scripts.course.calls import load, solution
from scripts.course.grader import judge_blank, solved_definitions
from scripts.course.loops import counting

HERE = Path(__file__).parent
NAMED = {blank.name: blank for blank in BLANKS}
STUDENT = (HERE / "student.py").read_text(encoding="utf-8")
SLIPS = [
    ("rbf", "-gamma * squared", "gamma * squared"),
    ("rbf", "-gamma * squared", "-squared"),
    ("c_svc_dual", "K, -y", "K, y"),
    ("c_svc_dual", "np.minimum(y * C, 0)", "0 * y"),
    ("c_svc_dual", ", ends=[len(y)], totals=[0]", ""),
    ("kkt_violation", "falling - rising", "rising - falling"),
    ("kkt_violation", "-least, greatest, ", ""),
    ("kkt_violation", "extremes(point, error)", "extremes(point)"),
    ("group_multipliers", "-values.sum()", "values.sum()"),
    ("group_multipliers", "[free[group]]", ""),
    ("duality_gap", "point.grad + qp.spread(b)", "point.grad"),
    ("duality_gap", "error + reduced", "reduced"),
    ("best_step", "min(gain / curvature, room)", "gain / curvature"),
    ("best_step", "curvature > 0", "curvature != 0"),
    ("move_pair", "grad += t * change", "pass"),
    ("move_pair", "grad += t * change", "grad = grad + t * change"),
    ("move_pair", "grad += t", "grad -= t"),
    ("move_pair", "min(room_i, room_j)", "room_i"),
    ("select_working_pair", "can_fall = group.start + ", "can_fall = "),
    ("select_working_pair", "< qp.upper", "<= qp.upper"),
    ("select_working_pair", "if second_order", "if False"),
    ("select_working_pair", "> tol:", "> 0:"),
    ("second_order_partner", "gain ** 2", "gain"),
    ("second_order_partner", "candidates[decrease.argmax()]", "decrease.argmax()"),
    ("in_play", "reduced_gradient(point)", "-reduced_gradient(point)"),
    ("in_play", "-violation.max() / 2", "-np.inf"),
    ("step_on_face", "point.move(free, x)", "point.x[free] = x"),
    ("step_on_face", "min(reach[blocking], 1)", "1"),
    ("step_on_face", "reach[blocking] > 1", "True"),
    ("step_on_face", "reach[blocking] > 1", "False"),
    ("twin_dual", "R.T", "R"),
    ("twin_dual", "-margin * ones", "-ones"),
]


@pytest.fixture(scope="module")
def module():
    return load(solution(), "graded", "graded.py")


def define(module, monkeypatch, name, source):
    monkeypatch.setattr(module, name, None)
    exec(counting(source, module.__file__), vars(module))


def grade(path, source, capsys):
    path.write_text(source, encoding="utf-8")
    return main(["grade", str(path)]), capsys.readouterr().out


def test_the_exercises_are_blank_and_are_never_overwritten(tmp_path, capsys):
    path = tmp_path / "new" / "my_svm.py"
    assert main(["grade", str(path)]) == 1 and "make exercises" in capsys.readouterr().out
    assert main(["exercises", str(path)]) == 0
    assert main(["grade", str(path)]) == 1
    out = capsys.readouterr().out
    assert re.findall(r"(\w+) +blank$", out, re.M) == list(NAMED)
    line = int(re.search(r"Next: rbf, in .*:(\d+)", out)[1])
    assert path.read_text(encoding="utf-8").splitlines()[line - 1].startswith("def rbf(")
    path.write_text("my work", encoding="utf-8")
    assert main(["exercises", str(path)]) == 0 and path.read_text(encoding="utf-8") == "my work"


def test_the_reference_passes(module):
    assert [judge_blank(module, blank) for blank in BLANKS] == [None] * len(BLANKS)


def test_answers_written_another_way_pass_and_train_a_model(tmp_path, capsys):
    status, out = grade(tmp_path / "my_svm.py", exercises() + STUDENT, capsys)
    assert status == 0, out
    assert out.count("optimal:") == 3
    assert set(".:oOxX") <= set("".join(out.splitlines()[-23:-1]))


@pytest.mark.parametrize(("name", "right", "wrong"), SLIPS)
def test_a_usual_slip_is_caught(module, monkeypatch, name, right, wrong):
    source = ast.unparse(solved_definitions()[name])
    assert source.count(right) == 1
    define(module, monkeypatch, name, source.replace(right, wrong))
    assert judge_blank(module, NAMED[name]).verdict == "wrong"


def test_a_slip_is_not_blamed_on_the_blank_that_calls_it(module, monkeypatch):
    define(module, monkeypatch, "best_step", "def best_step(gain, curvature, room): return room")
    assert judge_blank(module, NAMED["move_pair"]) is None
    assert judge_blank(module, NAMED["best_step"]).details == [
        "Given:",
        "  gain        1",
        "  curvature   2",
        "  room        4",
        "Expected:",
        "  returns     0.5",
        "Got:",
        "  returns     4",
    ]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("while True: pass", "a loop that does not end, at line 2"),
        ("while True:\n        try: 1 / 0\n        except Exception: pass", "does not end"),
        ("return 1 / 0", "ZeroDivisionError: division by zero, at line 2"),
        ("return answer(*arguments)", "RecursionError"),
        ("raise SystemExit", "SystemExit"),
        ("return 'two'", "returns     two"),
        ("return np.eye(2)[0] + [[1], [2]]", "returns     array([[2, 1], [3, 2]])"),
    ],
)
@pytest.mark.parametrize("name", ["rbf", "select_working_pair", "in_play"])
def test_a_mishap_is_reported_and_not_raised(module, monkeypatch, name, body, words):
    define(module, monkeypatch, name, f"def answer(*arguments):\n    {body}\n{name} = answer")
    assert words in "\n".join(judge_blank(module, NAMED[name]).details)


def test_a_file_that_does_not_load_is_reported_with_its_line(tmp_path, capsys):
    status, out = grade(tmp_path / "my_svm.py", "x = 1\ndef rbf(:\n", capsys)
    assert status == 1 and "SyntaxError" in out and "line 2" in out


def test_each_blank_is_explained_in_the_section_that_it_names():
    text = (HERE.parents[1] / GUIDE).read_text(encoding="utf-8")
    sections = {
        part.splitlines()[0].lower().replace(" ", "-"): part for part in text.split("\n## ")
    }
    assert [blank.name for blank in BLANKS if f"`{blank.name}" not in sections[blank.section]] == []
