"""The flags of each command. The short ones are LIBSVM's, and mean what they mean there."""

import argparse
import os
import re
from collections.abc import Callable
from typing import Any, NoReturn

from .. import __version__
from ..engine.plans import SOLVER_NAMES
from ..estimators.checks import RULES
from ..formats.cells import number
from ..formats.libsvm_model import KERNELS, TYPES
from ..formats.text import STDIN, STDOUT
from ..selection.scoring import SCORES

HELP = {
    "tune": """Encode and scale a table, choose the parameters, score the model, and save it.

  minisvm tune --label survived --ignore id titanic.csv my.model
  minisvm tune --score roc_auc --groups patient --jobs 4 visits.csv""",
    "train": """Train a model on a LIBSVM file or a table, and save it.

  minisvm train --scale iris.csv iris.model
  minisvm train -t linear -c 10 -w-1 5 heart_scale
  minisvm train -s 3 --label price -v 5 houses.csv""",
    "predict": """Write one prediction a line, and score them if DATA has labels.

  minisvm predict test.csv iris.model predictions.txt
  minisvm predict --csv --keep id new.csv my.model out.csv
  minisvm predict -b 1 test.csv iris.model | head""",
    "grid": """Search C and gamma by cross-validation, and save the best model.

  minisvm grid --scale --jobs 4 svmguide1
  minisvm grid --log2c -5,15,2 --log2g 3,-15,-2 heart_scale heart.model""",
    "plot": """Draw a model over its data. This needs matplotlib.

  minisvm plot moons.csv moons.model moons.png
  minisvm plot --columns petal_length,petal_width iris.csv iris.model iris.svg""",
    "export": """Write a model as one file of C or plain Python, which needs no minisvm.

  minisvm export iris.model iris.py
  minisvm export --float32 iris.model iris.c test.csv""",
}
PARAMETERS = {  # An estimator's parameter: its flags and its help.
    "degree": ("-d --degree", "of the polynomial kernel (3)"),
    "gamma": ("-g --gamma", "a number, spread, scale, or auto for LIBSVM's 1/features (spread)"),
    "coef0": ("-r --coef0", "of the polynomial and sigmoid kernels (0)"),
    "C": ("-c --cost", "the penalty C; inf for a hard margin (1)"),
    "nu": ("-n --nu", "for -s 1, 2 and 4 (0.5)"),
    "epsilon": ("-p --epsilon", "the half-width of the tube, for -s 3 (0.1)"),
    "c1": ("--c1", "a Twin SVM's penalty for the earlier class's plane (-c)"),
    "c2": ("--c2", "and for the later class's plane (-c)"),
    "ridge": ("--ridge", "of a Twin SVM (set from the data if linear, or else 1)"),
    "rule": ("--rule", "of a Twin SVM: value for the smaller |f|, or distance for |f|/|w| (value)"),
    "max_basis": ("--max-basis", "the most rows that the model keeps (all; 1000 with --twin)"),
    "loss": ("--loss", "hinge or squared (hinge; squared for a --linear classifier)"),
    "cache_size": ("-m --cache-size", "in MB (200)"),
    "tol": ("-e --tol", "the largest KKT violation to allow (0.001)"),
    "shrinking": ("-h --shrinking", "0 or 1 (1)"),
    "probability": ("-b --probability", "1 to fit a classifier's probabilities (0)"),
    "solver": ("--solver", f"{', '.join(SOLVER_NAMES)} (auto)"),
    "max_iter": ("--max-iter", "the most steps for each problem (no limit)"),
}
TRAINING = ("train", "grid", "tune")
SCORE_NAMES = {  # Shorter names for the errors.
    "log_loss": "neg_log_loss",
    "rmse": "neg_root_mean_squared_error",
    "mse": "neg_mean_squared_error",
    "mae": "neg_mean_absolute_error",
}
SHOWN_SCORES = [name for name in SCORES if name not in SCORE_NAMES.values()] + list(SCORE_NAMES)
MOST_POWERS = 1000


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str, **options: Any) -> None:
        options.update(formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False)
        super().__init__(prog, description=description, **options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # Or -1e-3 would pass for a flag.

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def parse(words: list[str]) -> argparse.Namespace:
    overview = "\n\n".join(f"{command}: {text}" for command, text in HELP.items())
    top = Parser("minisvm", f"Support vector machines, certified optimal.\n\n{overview}")
    top.add_argument("command", choices=HELP, help="add --help to see its flags")
    top.add_argument("--version", action="version", version=f"minisvm {__version__}")
    args = top.parse_args(words[:1] or ["--help"])
    parser = Parser(f"minisvm {args.command}", HELP[args.command], add_help=False)
    parser.add_argument("--help", action="help", help="show this text")
    parser.add_argument("-q", "--quiet", action="store_true", help="no summary or progress bar")
    if args.command != "export":
        parser.add_argument("data", metavar="DATA", type=or_dash(STDIN), help="the data file")
    (add_training if args.command in TRAINING else add_using)(parser, args.command)
    add_table(parser.add_argument_group("tables").add_argument, args.command in TRAINING)
    args = parser.parse_intermixed_args(in_argparse_terms(words[1:]), args)
    args.model = args.model or os.path.basename(args.data or "") + ".model"
    return args


def in_argparse_terms(words: list[str]) -> list[str]:
    """LIBSVM has -wLABEL and -log2c, and its -h is shrinking; with no value, -h is help here."""
    result: list[str] = []
    for i, (word, following) in enumerate(zip(words, [*words[1:], ""])):
        if word == "--":
            return result + words[i:]
        if word == "-h" and number(following) is None:
            word = "--help"
        elif word in ("-log2c", "-log2g"):
            word = "-" + word
        result += ["--weight", word[2:]] if re.match("-w.", word) else [word]
    return result


def add_training(parser: Parser, command: str) -> None:
    add = parser.add_argument
    about = "the file to write (DATA's name and .model, in this folder)"
    add("model", metavar="MODEL", nargs="?", type=or_dash(STDOUT), help=about)
    add("--libsvm", action="store_true", help="write the model in LIBSVM's format")
    ending = {"train": ", and save nothing", "grid": " (5)", "tune": " (4)"}[command]
    about = "cross-validate in N folds" + ending
    add("-v", "--folds", metavar="N", type=at_least(2), help=about)
    add("-j", "--jobs", metavar="N", type=at_least(1), default=1, help="processes for folds (1)")
    usual = "balanced_accuracy" if command == "tune" else "accuracy"
    add("--score", metavar="NAME", type=score, help=f"{', '.join(SHOWN_SCORES)} ({usual} or r2)")
    add("--groups", metavar="COLUMN", help="keep rows that share this column's value in one fold")
    if command == "tune":
        about = "a column of dates or numbers: tune and score on later rows from earlier ones"
        add("--time", metavar="COLUMN", help=about)
    if command == "grid":
        for flag, name in (("--log2c", "C"), ("--log2g", "gamma")):
            about = f"the powers of 2 for {name}, or null not to search it"
            add(flag, metavar="BEGIN,END,STEP", type=powers, help=about)

    add = parser.add_argument_group("the model, with defaults in brackets").add_argument
    usual = "0 or 3, by the labels" if command == "tune" else "0"
    add("-s", "--type", type=one_of(TYPES), help=f"{listed(TYPES)} ({usual})")
    add("--twin", action="store_true", help="a Twin SVM classifier, or with -s 3 a Twin SVR")
    about = "a LinearSVC, or with -s 3 a LinearSVR: the choice for text and for many classes"
    add("--linear", action="store_true", help=about)
    add("-t", "--kernel", type=one_of(KERNELS), help=f"{listed(KERNELS)} (2; 0 with --twin)")
    add("--scale", action="store_true", help="map each feature onto [-1, 1], now and in predict")
    about = "multiply a class's penalty by W; also written -wLABEL W"
    add("-w", "--weight", nargs=2, metavar=("LABEL", "W"), action="append", default=[], help=about)
    add("--balanced", action="store_true", help="weigh the classes so that each counts the same")
    for name, (flags, about) in PARAMETERS.items():
        add(*flags.split(), dest=name, metavar="X", type=parameter(name), help=about)


def add_using(parser: Parser, command: str) -> None:
    add, output = parser.add_argument, or_dash(STDOUT)
    add("model", metavar="MODEL", help="a model file from minisvm or LIBSVM")
    if command == "predict":
        add("out", metavar="OUT", nargs="?", type=output, help="the file to write (the screen)")
        about = "1 to add each class's probability (0)"
        add("-b", "--probability", metavar="X", type=parameter("probability"), help=about)
        add("--csv", action="store_true", help="write a table, with a header and the scores")
        about = "columns of DATA to copy into that table, such as an id"
        add("--keep", metavar="A,B,...", type=columns, action="extend", help=about)
        about = "put no apostrophe before cells that a spreadsheet would run, such as =A1"
        add("--no-escape", dest="escape", action="store_false", help=about)
    elif command == "export":
        add("out", metavar="OUT", help="the file to write: .c or .py")
        about = "rows on which to count the predictions that --float32 changes"
        add("data", metavar="DATA", nargs="?", type=or_dash(STDIN), help=about)
        about = "halve the tables of a C file, and compute its kernel in float"
        add("--float32", action="store_true", help=about)
    else:
        add("out", metavar="OUT", type=output, help="the picture: .png, .svg or .pdf")
        about = "the two features to draw, or one for regression: names, or numbers as in DATA"
        add("--columns", metavar="A,B", type=columns, help=about)


def add_table(add: Callable[..., Any], training: bool) -> None:
    label, features = ("the last", "all the others") if training else ("as in training",) * 2
    add("--label", metavar="COLUMN", help=f"a name, or a number from 1 ({label})")
    add("--no-label", dest="label", action="store_const", const=False, help="there is none")
    add("--features", metavar="A,B,...", type=columns, help=f"names, numbers or 2-5 ({features})")
    about = "columns that are no features, such as an id"
    add("--ignore", metavar="A,B,...", type=columns, action="extend", help=about)
    if training:
        about = "take words, dates and empty cells, now and in predict; tune always does"
        add("--encode", action="store_true", help=about)
        about = "columns to encode as categories, whatever they hold"
        add("--categories", metavar="A,B,...", type=columns, action="extend", help=about)
    about = "one more text that marks a gap, such as -999; may be repeated"
    add("--missing", metavar="TEXT", action="append", help=about)
    usual = "found by looking" if training else "as in training"
    about = f"the decimal mark, . or , ({usual}); the other may then mark thousands"
    add("--decimal", metavar="MARK", choices=(".", ","), help=about)
    about = "whether a row names the columns (found by looking)"
    add("--header", action=argparse.BooleanOptionalAction, help=about)
    add("--text-labels", action="store_true", help="take each label as text, exactly as written")


def require(holds: Any, need: str, word: str) -> None:
    if not holds:
        raise argparse.ArgumentTypeError(f"must be {need}, got {word!r}")


def parameter(name: str) -> Callable[[str], Any]:
    def convert(word: str) -> Any:
        value: Any = word if number(word) is None else float(word)
        if name in ("degree", "max_iter", "max_basis", "shrinking", "probability"):
            value = int(value) if isinstance(value, float) and value.is_integer() else value
        need, holds = RULES[name]
        require("," not in word, "written with a dot for the decimal mark", word)
        require(holds(value), need.replace("True or False", "0 or 1"), word)
        return "auto" if (name, value) == ("gamma", 0) else value

    return convert


def score(word: str) -> str:
    name = word.lower().replace("-", "_")
    name = SCORE_NAMES.get(name, name)
    require(name in SCORES, f"one of {', '.join(SHOWN_SCORES)}", word)
    return name


def listed(names: dict[str, str]) -> str:
    return ", ".join(f"{code} {name}" for code, name in enumerate(names))


def one_of(names: dict[str, str]) -> Callable[[str], str]:
    """By LIBSVM's number or name, or by the name in Python."""

    def convert(word: str) -> str:
        key = word.lower().replace("-", "_")
        found = [v for i, (k, v) in enumerate(names.items()) if key in (str(i), k, v.lower())]
        require(found, f"one of {listed(names)}", word)
        return found[0]

    return convert


def at_least(least: int) -> Callable[[str], int]:
    def convert(word: str) -> int:
        require(word.isdecimal() and int(word) >= least, f"a whole number from {least} up", word)
        return int(word)

    return convert


def or_dash(stream: str) -> Callable[[str], str]:
    return lambda word: stream if word == "-" else word


def powers(word: str) -> list[float]:
    if word == "null":
        return []
    ends: list[Any] = [number(part) for part in word.split(",")]
    valid = len(ends) == 3 and None not in ends and all(abs(end) <= 1000 for end in ends)
    steps = (ends[1] - ends[0]) / ends[2] if valid and ends[2] else -1
    need = f"BEGIN,END,STEP such as -5,15,2, with at most {MOST_POWERS} steps"
    require(0 <= steps <= MOST_POWERS, need, word)
    return [2.0 ** (ends[0] + k * ends[2]) for k in range(int(steps + 1e-9) + 1)]


def columns(word: str) -> list[str]:
    keys = []
    for key in map(str.strip, word.split(",")):
        span = re.fullmatch(r"(\d{1,6})-(\d{1,6})", key)
        numbers = range(int(span[1]), int(span[2]) + 1) if span else ()
        keys += list(map(str, numbers)) or [key]
    return keys
