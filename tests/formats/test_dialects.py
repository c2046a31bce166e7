"""Generated tables, written in every dialect that the manual lists."""

import csv
import io
import warnings
from datetime import date
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minisvm import SVR
from minisvm.engine.rows.sparse import as_dense
from minisvm.formats.data import read_dataset
from minisvm.formats.encoding import table_of

from ..exporters.running import in_python
from .test_data import write  # noqa: F401

# ruff: noqa: F811 (the imported fixture)

WORDS = ["red", "deep blue", "route 66", 'a "b" , c', "p;q", "猫", "s01", "crème"]
VALUES = {
    "number": st.integers(-2000, 10**7) | st.integers(-(10**7), 10**7).map(lambda i: i / 1000),
    "date": st.dates(date(1950, 1, 1), date(2050, 1, 1)),
    "category": st.sampled_from(WORDS),
}


class Dialect(NamedTuple):
    separator: str
    quoting: int
    decimal: str
    thousands: bool
    dates: str
    gap: str
    header: bool
    title: bool
    row_names: str  # No column of them, or the header's cell for it as pandas or R has it.

    def spell(self, value):
        if value is None:
            return self.gap or "NA" * (self.separator == " ")
        if isinstance(value, (date, str)):
            return value if isinstance(value, str) else value.strftime(self.dates)
        text = f"{value:,}" if self.thousands else str(value)
        return text if self.decimal == "." else text.translate(str.maketrans(".,", ",."))

    def text(self, names, rows):
        lines = [list(map(self.spell, row)) for row in rows]
        if self.header and self.row_names != "none" and len(names) > 1:
            lines = [[i, *line] for i, line in enumerate(lines, 1)]
            names = [""] * (self.row_names == "pandas" and self.separator != " ") + names
        lines = [["Results"]] * (self.title and self.header) + [names] * self.header + lines
        file = io.StringIO()
        csv.writer(file, delimiter=self.separator, quoting=self.quoting).writerows(lines)
        return file.getvalue()


dialects = st.builds(
    Dialect,
    st.sampled_from(",;\t "),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(".,"),
    st.booleans(),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]),
    st.sampled_from(["", "NA", "?", "\\N", ".", "null"]),
    st.booleans(),
    st.booleans(),
    st.sampled_from(["none", "none", "pandas", "R"]),
)


@st.composite
def tables(draw):
    """Names and rows. The last column is a target, and no column holds only gaps."""
    kinds = draw(st.lists(st.sampled_from(list(VALUES)), min_size=1, max_size=4))
    full = st.tuples(*(VALUES[kind] for kind in kinds), st.integers(0, 9))
    gappy = st.tuples(*(VALUES[kind] | st.none() for kind in kinds), st.integers(0, 9))
    rows = draw(st.lists(gappy, min_size=1, max_size=12)) + draw(
        st.lists(full, min_size=2, max_size=3)
    )
    return [f"{kind}{j}" for j, kind in enumerate(kinds)] + ["target"], rows


def read_back(data):
    """The cells as the reader understood them, with dates as days."""
    table = table_of(data.X)
    columns = [
        [own["categories"][int(cell)] or None for cell in cells]
        if own["kind"] == "category"
        else [None if np.isnan(cell) else cell for cell in cells]
        for own, cells in zip(table.columns, table.cells.T)
    ]
    return list(zip(*columns, data.y))


def in_days(row):
    return tuple((v - date(1970, 1, 1)).days if isinstance(v, date) else v for v in row)


@given(tables(), dialects)
def test_a_table_reads_back_as_itself_or_is_refused_until_options_settle_it(write, table, dialect):
    path, expected = write(dialect.text(*table)), list(map(in_days, table[1]))
    settled = {"header": dialect.header, "decimal": dialect.decimal}
    # By the manual, 1.250 is a fraction if nothing else shows, and so is 1,250 among semicolons.
    guessable = not dialect.thousands or (dialect.decimal == "." and dialect.separator != ";")
    for options in [{}] * guessable + [settled]:
        try:
            data = read_dataset(path, encode=True, **options)
        except ValueError as error:
            causes = ["the day or the month first", *["set header", "set decimal"] * (not options)]
            assert any(cause in str(error) for cause in causes)
        else:
            assert read_back(data) == expected


@given(tables(), dialects, dialects)
def test_a_row_gives_one_prediction_alone_in_any_file_and_in_the_export(write, table, own, other):
    names, rows = table
    own = own._replace(header=True, dates=own.dates.replace("%m/%d/%Y", "%Y/%m/%d"))
    known = [[date(2020, 1, 31) if isinstance(v, date) else v for v in rows[-1]]]
    training = read_dataset(
        write(own.text(names, known + rows[1:])), encode=True, decimal=own.decimal
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The fit need not be good.
        model = SVR(scale=True).fit(training.X, training.y)
    exported = in_python(model)["predict"]

    def predicted(rows, dialect):
        try:
            X = read_dataset(write(dialect.text(names, rows)), like=model).X
        except ValueError:
            return None
        return model.predict(as_dense(X)).tolist()

    assert predicted(rows, own) is not None
    for dialect in (own, other._replace(header=True)):
        together = predicted(rows, dialect)
        for i, row in list(enumerate(rows))[:3]:
            cells, alone = dict(zip(names, map(dialect.spell, row))), predicted([row], dialect)
            if alone is None:
                assert together is None
                with pytest.raises(ValueError, match="column"):
                    exported(cells)
            else:
                assert exported(cells) == pytest.approx(alone[0])
                assert together is None or together[i] == pytest.approx(alone[0])
