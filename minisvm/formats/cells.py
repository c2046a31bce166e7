"""What one cell of a table means: a gap, a number, a category or a date.

A cell's `rule` is what training fixed for its column, and nothing else has a say in how it is read.
A date is a count of days from the start of 1970, and a time of day is a fraction of one.

Exported Python carries this source, so it must run on Python 3.6 and, without dates, MicroPython.
"""

from __future__ import annotations

import re
from datetime import date
from math import isfinite

GAPS = {"", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "\\n"}
MONTHS = "january february march april may june july august september october november december"
EPOCH = date(1970, 1, 1).toordinal()

YEAR = r"(?P<year>\d{4})"
ANY_YEAR = r"(?P<year>\d{4}|\d\d)"
DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
MONTH_OF = {name[:n]: k for k, name in enumerate(MONTHS.split(), 1) for n in range(3, 10)}
NAME = f"(?P<name>{'|'.join(MONTH_OF)})"
WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
BREAK = r"[-/., ]*"
SPELLINGS = [
    re.compile(spelling, re.ASCII)
    for spelling in (
        rf"{YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        rf"(?P<first>\d\d?)[-/](?P<second>\d\d?)[-/]{ANY_YEAR}",  # Either may be the day.
        rf"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{ANY_YEAR}",
        r"(?P<year>(?:19|20)\d\d)(?P<month>0[1-9]|1[012])(?P<day>0[1-9]|[12]\d|3[01])",
        rf"{WEEKDAY}{DAY}{BREAK}{NAME}{BREAK}{ANY_YEAR}",
        rf"{WEEKDAY}{NAME}{BREAK}{DAY}[-/., ]+{ANY_YEAR}",
        rf"{YEAR}{BREAK}{NAME}{BREAK}{DAY}",
        rf"{YEAR}[-/](?P<month>0[1-9]|1[012])",
        rf"(?P<month>0?[1-9]|1[012])[-/]{YEAR}",
        rf"{NAME}{BREAK}{YEAR}",
    )
]
CLOCK = re.compile(
    r"(?:^|,? |t)(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:[.,]\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?:(?P<hours>[-+]\d\d):?(?P<minutes>\d\d)?)?$",
    re.ASCII,
)


def encode_cell(cell: str, rule: dict) -> list[float]:
    """A cell's part of a row of X. `encoding.Table` does the same for whole columns."""
    if rule["kind"] == "category":
        name = read_category(cell, rule)
        return [float(name == known) for known in rule["categories"]]
    value = read_value(cell, rule)
    return [rule["fill"] if value is None else value] + [float(value is None)] * rule["gaps"]


def read_category(cell: str, rule: dict) -> str | None:
    """The known category that is spelled so, or else the only one that fits; None for a new one."""
    cell = "" if folded(cell) in rule["missing"] else cell
    fits = rule["spellings"].get(folded(cell)) or rule["spellings"].get("", []) * is_gap(cell, rule)
    exact = [name for name in (cell.strip(), tidy(cell)) if name in fits]
    return (exact or fits)[0] if exact or len(fits) == 1 else None


def read_value(cell: str, rule: dict) -> float | None:
    """A number or a date; None for a gap. An error's text follows the cell in a message."""
    if not is_gap(cell, rule):
        value = days(cell, rule["day_first"]) if rule["kind"] == "date" else read_number(cell, rule)
        if rule["kind"] == "date" or tidy(repr(value)) not in rule["missing"]:
            return value
    if not rule["takes_gaps"]:
        raise ValueError("is missing")
    return None


def read_number(cell: str, rule: dict) -> float:
    value = number(with_dot(cell, rule))
    if value is None or not isfinite(value):
        raise ValueError("is not a finite number")
    return value


def number(word: str) -> float | None:
    try:
        return None if "_" in word else float(word)  # Python alone reads 1_2 as 12.
    except ValueError:
        return None


def with_dot(cell: str, rule: dict) -> str:
    """A number as Python writes it. 2,5 speaks for itself, but only the rule can read 1,250."""
    text = cell.strip().replace("\u2212", "-")
    other = "." if rule["decimal"] == "," else ","
    if rule["thousands"] and other in text:
        whole, mark, fraction = text.partition(rule["decimal"])
        if other in fraction or not is_grouped(whole, other):
            raise ValueError(f"does not fit the decimal mark {rule['decimal']!r}")
        text = whole.replace(other, "") + mark + fraction
    elif any(is_grouped(text, mark) for mark in ".," if mark != rule["decimal"]):
        raise ValueError("may be a fraction or thousands")
    return text.replace(",", ".")


def is_grouped(text: str, mark: str) -> bool:
    """Whether this could be a whole number with the mark between its thousands."""
    groups = text.lstrip("+-").split(mark)
    sizes_fit = 0 < len(groups[0]) <= 3 and {len(group) for group in groups[1:]} == {3}
    return sizes_fit and "".join(groups).isdigit() and groups[0][0] != "0"


def is_gap(cell: str, rule: dict) -> bool:
    name = folded(cell)
    return name in GAPS or name in rule["missing"]


def tidy(cell: str) -> str:
    """Without what never tells categories apart: spacing, a final dot, and the .0 of 10115.0."""
    if len(cell.encode()) > len(cell):
        import unicodedata  # Only here, since MicroPython has none.

        cell = unicodedata.normalize("NFC", cell).replace("\u2212", "-")
    text = " ".join(cell.split()).rstrip(". ")
    whole, _, zeros = text.replace(",", ".").partition(".")
    return whole if zeros in ("0", "00") and whole.lstrip("-").isdigit() else text


def folded(cell: str) -> str:
    """Tidy, and with letter case and the forms of letters set aside too."""
    if len(cell.encode()) > len(cell):
        import unicodedata

        cell = unicodedata.normalize("NFKC", cell).casefold()
    return tidy(cell.lower())


def date_parts(cell: str) -> tuple[dict[str, str], float] | None:
    """The named parts of a date, none for a time alone, and the time; None for any other cell."""
    text, time = folded(cell), 0.0
    clock = CLOCK.search(text) if ":" in text else None
    if clock:
        text, time = text[: clock.start()], time_of_day(clock.groupdict(""))
        if not text:
            return {}, time
    found = next(filter(None, (spelling.fullmatch(text) for spelling in SPELLINGS)), None)
    return (found.groupdict(), time) if found else None


def time_of_day(clock: dict[str, str]) -> float:
    """In days; in UTC if the cell names its offset."""
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "pm")
    minutes = 60 * hour + int(clock["minute"])
    if clock["hours"]:
        sign = clock["hours"][0]
        minutes -= 60 * int(clock["hours"]) + int(sign + (clock["minutes"] or "0"))
    return (60 * minutes + float(clock["second"].replace(",", ".") or 0)) / 86400


def days(cell: str, day_first: bool | None) -> float:
    """A date as a number. `day_first` says how to read 03/04/2020, if that is known."""
    found = date_parts(cell)
    if found is None:
        raise ValueError("is not a date")
    parts, time = found
    if not parts:
        return time
    if len(parts["year"]) == 2:
        raise ValueError("has a year of two digits, so its century is unknown; write all four")
    if "first" in parts:
        first, second = int(parts["first"]), int(parts["second"])
        if day_first is None and first != second and max(first, second) <= 12:
            raise ValueError("may have the day or the month first; write dates as YYYY-MM-DD")
        day_first = first > 12 if day_first is None else day_first
        day, month = (first, second) if day_first else (second, first)
    else:
        day = int(parts.get("day", 1))
        month = MONTH_OF[parts["name"]] if "name" in parts else int(parts["month"])
    try:
        return date(int(parts["year"]), month, day).toordinal() - EPOCH + time
    except ValueError:
        order = {True: " with the day first", False: " with the month first", None: ""}
        raise ValueError("is no date" + order[day_first if "first" in parts else None]) from None
