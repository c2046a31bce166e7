"""What training decides about a table's cells: the decimal mark, and each column's kind.

Most of the cells decide the kind, and any other cell is then a mistake with a line number. So a
typo cannot turn a column of numbers into thousands of categories.
"""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from .cells import GAPS, NAME, date_parts, folded, is_gap, tidy
from .columns import Cells
from .encoding import Column
from .text import Layout, finite_numbers, is_numeric

LOOKED_AT = 1000  # The cells that decide a column's kind, spread evenly over it.
MANY_NUMBERS = 10  # So many different numbers are no categories, however common a word among them.
NEARLY_ALL = 0.9  # With this share of the cells distinct, a category is seldom seen twice,
FEWEST_TO_JUDGE = 20  # if there are at least so many cells.
SENTENCE = 5  # Words in a cell, on average, that make a column free text.

CURRENCY = (
    r"[a-z]{0,3}[$¢-¥฿\u20a0-\u20c0]|r |(rs|kr|fr)\.?|rm|rp|usd|eur|gbp|jpy|cny|rmb|inr|chf|cad|aud"
    r"|nzd|hkd|sgd|sek|nok|dkk|pln|czk|huf|rub|try|brl|mxn|ars|zar|ngn|kes|krw|idr|php|thb|aed|ils"
)
AMOUNT = r"[-+(]?[$€£¥]? ?[-+]?\d[\d.,' ]*[-$€£¥%)]?"  # A number as people dress it.
WITH_UNIT = rf"[-+(]?({CURRENCY})? ?[-+]?\d[\d.,' ]*((?:[^\d-]+[23]?)?)"
MONTH = rf"(\d\d[-/.' ]*)?{NAME}[a-z]*(?(1)|[-/.' ]*\d\d)"  # Sep-20 may be a day's or a year's.
BRACKET = r"[<>≤≥]=? ?\d+|\d+ ?(\+|- ?\d+|[a-z ]*more)"  # Such as 3+ and 5-9.
# A number whose mark {0} is decimal, unlike that of 1.250. Its thousands may be marked by {1}.
SURELY_DECIMAL = r"(?![1-9]\d?\d?[{0}]\d\d\d\s*\0)[\d{1}]*[{0}]\d+([eE][-+]?\d+)?"
SET_DECIMAL = "set decimal to say which mark is decimal"


def find_kind(column: Cells, rule: Layout) -> str:
    cells = column.cells()
    sample = spread_out(cells)
    if finite_numbers(sample) is not None and not rule["missing"]:
        return "date" if all(map(date_parts, sample)) else "number"  # Dates may be YYYYMMDD.
    gaps = {cell for cell in set(sample) if is_gap(cell, rule)}
    if 2 * sum(cell in gaps for cell in sample) > len(sample):  # The others may lie in between.
        gaps = {cell for cell in set(cells) if is_gap(cell, rule)}
        sample = spread_out([cell for cell in cells if cell not in gaps])
    counts = Counter(cell.strip().lower() for cell in sample if cell not in gaps)

    def most_are(test: Callable[[str], object]) -> bool:
        passed = list(filter(test, counts))
        many = len(passed) > max(MANY_NUMBERS, len(counts) / 2)
        return many or 2 * sum(map(counts.__getitem__, passed)) > sum(counts.values())

    if most_are(is_numeric):
        words = [cell for cell in counts if not cell.isdecimal()]
        if words and not any(map(is_numeric, words)):  # A few counts, and words that are no typos.
            brackets = all(re.fullmatch(BRACKET, word) for word in words)
            common = len(counts) <= MANY_NUMBERS and min(map(counts.__getitem__, words)) > 2
            if common or (brackets and len(counts) <= 2 * MANY_NUMBERS):
                return "category"
        return "date" if all(map(date_parts, counts)) else "number"
    if most_are(date_parts) or are_months(list(counts)):
        return "category" if all(map(is_season, counts)) else "date"
    is_amount = re.compile(AMOUNT).fullmatch
    return "number" if most_are(is_amount) or are_amounts(list(counts)) else "category"


def spread_out(cells: list[str]) -> list[str]:
    return cells[:: len(cells) // LOOKED_AT + 1]


def is_season(cell: str) -> bool:
    """2001-02 could be a month, but a column in which the second year always follows is not."""
    years = re.fullmatch(r"\d\d(\d\d)[-/](\d\d)", cell)
    return years is not None and (int(years[1]) + 1) % 100 == int(years[2])


def are_months(distinct: list[str]) -> bool:
    months = [cell for cell in distinct if re.fullmatch(MONTH, folded(cell))]
    return len(months) > max(MANY_NUMBERS, len(distinct) / 2)


def are_amounts(distinct: list[str]) -> bool:
    """Whether many numbers share a currency or a unit. Codes such as 12A have many endings."""
    found = filter(None, map(re.compile(WITH_UNIT).fullmatch, map(folded, distinct)))
    units = Counter(match[match.re.groups] for match in found)
    shared = sum(count for _, count in units.most_common(3))
    return shared > max(MANY_NUMBERS, 0.75 * len(distinct))


def with_date_order(own: Column, column: Cells) -> Column:
    """Dates have the day first or the month, as the first cell to show it has."""
    if own["kind"] != "date" or own.get("day_first") is not None:
        return own
    pairs = re.findall(r"\0\s*(\d\d?)[-/](\d\d?)[-/]\d", "\0" + column.text)
    shown = (int(first) > 12 for first, second in pairs if max(int(first), int(second)) > 12)
    return {**own, "day_first": next(shown, None)}


def find_categories(column: Cells, rule: Layout, declared: bool, notes: list[str]) -> list[str]:
    """Spellings of a word are one category, unless two exceed the root of the largest count."""
    spellings: dict[str, Counter[str]] = {}
    for cell, count in Counter(column.cells()).items():
        cell = "" if rule["missing"] and folded(cell) in rule["missing"] else tidy(cell)
        word = folded(cell)
        spellings.setdefault("" if word in GAPS else word, Counter())[cell] += count
    names = []
    for word, counts in sorted(spellings.items()):
        apart = sum(count * count > max(counts.values()) for count in counts.values()) > 1
        names += sorted(counts) if apart else [word]
        if apart:
            notes.append(f"{column.place()}: {sorted(counts)} are kept as different categories")
    spellings.pop("", None)
    filled, distinct = sum(sum(counts.values()) for counts in spellings.values()), len(spellings)
    is_text = sum(len(word.split()) for word in spellings) >= SENTENCE * distinct
    if not declared and FEWEST_TO_JUDGE <= filled < distinct / (0.5 if is_text else NEARLY_ALL):
        cause = "as names or ids are; set ignore to leave it out"
        if " " in "".join(spellings):
            cause += ". Free text needs another tool to turn it into numbers first"
        different = f"{distinct} of its {filled} cells of text are different"
        raise ValueError(f"{column.place()}: {different}, {cause}")
    return names


def has_marks(label: Cells, rule: Layout) -> bool:
    """Whether labels are numbers with a mark, which they then share with the features."""
    sample = spread_out(label.cells()) if re.search("[.,]", label.text) else []
    return bool(sample) and all(is_numeric(cell) or is_gap(cell, rule) for cell in sample)


def find_marks(columns: list[Cells]) -> Layout:
    """The decimal mark of these columns of numbers, and whether the other one marks thousands."""
    sure = {m: first_number(columns, m, SURELY_DECIMAL.format(m, o)) for m, o in (".,", ",.")}
    refuse_both_marks(sure[","], sure["."])
    commas, dots = (first_number(columns, mark) for mark in ",.")
    if sure["."] or sure[","]:
        mark, other = ".," if sure["."] else ",."
        grouped = [column for column in columns if first_number([column], other)]
        for column in grouped:  # Fractions of three digits may come from another source.
            if not column.find(rf"\d{{1,3}}|[\d{other}]+[{other}]\d{{3}}[.,]\d+"):
                refuse_both_marks(commas, dots)
        return {"decimal": mark, "thousands": bool(grouped)}
    separator = columns[0].header.separator if columns else ","
    doubtful = commas if dots or separator != ";" else ""
    if dots and separator in ";\t":  # Where commas may be decimal, dots may mark thousands.
        mixed = [c for c in columns if c.find(r"\d{1,3}") and not c.find(r"\d{4,}")]
        doubtful = doubtful or first_number(mixed, ".")
    if doubtful:
        raise ValueError(f"{doubtful} may be a fraction or thousands; {SET_DECIMAL}")
    unknown = None if separator in ";\t" else "."
    return {"decimal": "," if commas else "." if dots else unknown, "thousands": False}


def first_number(columns: list[Cells], mark: str, pattern: str = "") -> str:
    """The place and text of the first number that has this mark and pattern, if there is one."""
    pattern = pattern or rf"[\d.,]*[{mark}]\d[^\0]*"
    return next(filter(None, (c.find(pattern) for c in columns if mark in c.text)), "")


def refuse_both_marks(comma: str, dot: str) -> None:
    if comma and dot:
        raise ValueError(f"{comma} has a comma, but {dot} a dot; correct one, or {SET_DECIMAL}")


def counts_rows(values: np.ndarray) -> bool:
    """Whether a column looks like a row number or an id.

    Such whole numbers are all different, and either in order or with few left out between them.
    """
    first = values[:FEWEST_TO_JUDGE].tolist()  # They settle nearly every column.
    if len(set(first)) < FEWEST_TO_JUDGE or not all(value.is_integer() for value in first):
        return False
    steps = np.diff(values)
    in_order = (steps > 0).all() or (steps < 0).all()
    return bool(in_order or (np.ptp(values) < 2 * len(values) == 2 * len(np.unique(values))))
