"""What one cell of a table means: a gap, a category or a date. Only the standard library is used.

A date is a count of days from the start of 1970, and a time of day is a fraction of one.
"""

from __future__ import annotations

import re
import unicodedata
from datetime import date

GAPS = {"", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null"}
MONTHS = "january february march april may june july august september october november december"
EPOCH = date(1970, 1, 1).toordinal()

YEAR = r"(?P<year>\d{4})"
ANY_YEAR = r"(?P<year>\d{4}|\d\d)"
DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
NAME = r"(?P<name>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?P<rest>[a-z]*)"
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


def category(cell: str) -> str:
    """The cell with letter case, spacing and a final dot set aside; "" for a gap."""
    name = " ".join(unicodedata.normalize("NFKC", cell).casefold().split()).rstrip(".")
    return "" if name in GAPS else name


def encode_row(cells: list[str], encoding: list[dict]) -> list[float]:
    """One row of X from its features' cells. `encoding.py` does the same for a table."""
    row: list[float] = []
    for cell, column in zip(cells, encoding):
        if column["kind"] == "category":
            name = category(cell)
            row += [float(name == known) for known in column["categories"]]
            continue
        if is_gap(cell):
            row.append(column["fill"])
        elif column["kind"] == "date":
            row.append(days(cell, column["day_first"]))
        else:
            row.append(float(cell.replace(",", ".")))
        if column["gaps"]:
            row.append(float(is_gap(cell)))
    return row


def is_gap(cell: str) -> bool:
    return cell.strip().lower() in GAPS


def date_parts(cell: str) -> tuple[dict[str, str], float] | None:
    """The named parts of a date, none for a time alone, and the time; None for any other cell."""
    text, time = category(cell), 0.0
    if ":" in text and (clock := CLOCK.search(text)):
        text, time = text[: clock.start()], time_of_day(clock.groupdict(""))
        if not text:
            return {}, time
    for spelling in SPELLINGS:
        if found := spelling.fullmatch(text):
            parts = found.groupdict()
            if "name" in parts:
                name = parts["name"] + parts["rest"]
                months = [i for i, m in enumerate(MONTHS.split(), 1) if m.startswith(name)]
                if not months:
                    return None
                parts["month"] = str(months[0])
            return parts, time
    return None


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
    return count_days(*found, day_first)


def count_days(parts: dict[str, str], time: float, day_first: bool | None) -> float:
    if not parts:
        return time
    if len(parts["year"]) == 2:
        raise ValueError("has a year of two digits, so its century is unknown; write all four")
    if "first" in parts:
        first, second = int(parts["first"]), int(parts["second"])
        if day_first is None and first != second and max(first, second) <= 12:
            raise ValueError("may have the day or the month first; write dates as YYYY-MM-DD")
        if day_first is None:
            day_first = first > 12
        day, month = (first, second) if day_first else (second, first)
    else:
        day, month = int(parts.get("day", 1)), int(parts["month"])
    try:
        return date(int(parts["year"]), month, day).toordinal() - EPOCH + time
    except ValueError:
        order = {True: " with the day first", False: " with the month first", None: ""}
        raise ValueError("is no date" + order[day_first if "first" in parts else None]) from None
