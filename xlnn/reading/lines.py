"""Lines of a text file whose cells may stand under the wrong headings: they have too many, too few, or stray quotes."""

import re
from collections.abc import Sequence

import numpy as np

from xlnn.arrays import Ints, Objects
from xlnn.problems import Problem
from xlnn.reading.cells import GAPS, VALUES, Holds, glance
from xlnn.reading.column import DataColumn
from xlnn.reading.grid import Lines
from xlnn.reading.labels import listed

_ROWS_LOOKED_AT = 50
_NO, _PERHAPS, _WELL = range(3)
"""How a cell fits a column."""


def swallows_rows(row: list[str], width: int, separator: str) -> bool:
    """Whether the lines of a row are records themselves, which two stray quotation marks have joined.

    `width` is the number of cells in the row before.
    """
    text = separator.join(cell if re.search("[\r\n]", cell) else cell.replace(separator, "_") for cell in row)
    parted_by = None if separator == " " else separator
    first, *others = (line.split(parted_by) for line in re.split(r"[\r\n]+", text))
    whole = [line for line in others if len(line) == len(first)]
    if len(first) not in (width, len(row)) or 2 * len(whole) <= len(others):
        return False
    above, below = (np.array([list(map(glance, line)) for line in lines]) for lines in ([first], whole))
    values_above, values_below = np.isin(above, VALUES), np.isin(below, VALUES)
    if not values_above.any() and not values_below.any():
        return len(first) > 2
    clashes = (values_above & (below == Holds.TEXT)) | (values_below & (above == Holds.TEXT))
    return bool((values_above & values_below).sum() > clashes.sum())


def heading_without_row_names(cells: Objects, lines: Lines, separator: str, is_quoted: bool) -> int | None:
    """The heading row, if it lacks a first cell above the rows' names, as R writes it. Any other lack is refused."""
    lengths = lines.lengths
    usual = _usual(lengths)
    start = int((lengths >= usual).argmax())
    above = np.flatnonzero(lengths[:start])
    if not len(above) or lengths[heading := int(above[-1])] < 2 or not (cells[:, usual - 1] != "").any():
        return None
    first, second = (any(glance(cell) in VALUES for cell in row) for row in cells[[heading, start]].tolist())
    if first or not second:
        return None
    body = cells[start:][lengths[start:] > 0]
    are_names = len(set(body[:, 0].tolist())) == len(body) and glance(body[0, 0]) != Holds.DATE
    if lengths[heading] == usual - 1 and are_names and (is_quoted or separator != "," or not _splits_numbers(body)):
        return heading
    raise Problem(
        f"{lines.file} has {lengths[heading]:,} headings over {usual:,} columns, so it is not clear which is which. "
        f"Give every column a heading, and put quotation marks around values with {separator!r} in them."
    )


def _splits_numbers(body: Objects) -> bool:
    """Whether two columns could be the two halves of numbers such as 1,5 or 2,500."""
    rows = body[:_ROWS_LOOKED_AT].tolist()
    counts_rows = [row[0] for row in rows] == [str(number + 1) for number in range(len(rows))]
    pairs = range(1 if counts_rows else 0, body.shape[1] - 1)
    return any(all(glance(",".join(row[at : at + 2])) == Holds.NUMBER for row in rows) for at in pairs)


def _usual(lengths: Ints) -> int:
    return int(np.bincount(lengths[lengths > 0]).argmax())


def refuse_long_lines(cells: Objects, lines: Lines, separator: str) -> None:
    """A separator inside a value, such as the comma of 1,5, moves the rest of its row. So does a doubled tab."""
    lengths, usual = lines.lengths, _usual(lines.lengths)
    widest = lengths[: (lengths == usual).argmax() + 1].max()
    for row in np.flatnonzero((lengths[1:] > widest) & (lengths[:-1] == usual)) + 1:
        extra = [cell for cell in cells[row, widest:].tolist() if cell.strip()]
        if separator == "\t":
            # No value has a tab in it, so a text at the end is a remark.
            is_moved = bool(extra) and glance(extra[-1]) in VALUES and "" in cells[row, :widest].tolist()
            cure = "Remove the extra tab"
        else:
            is_moved = bool(extra)
            cure = f"Put quotation marks around the value with {separator!r} in it, or remove the extra cell"
        if is_moved:
            raise Problem(
                f"Line {lines.numbers[row]:,} of {lines.file} has {lengths[row]:,} cells, and the other lines have "
                f"{usual:,}. {cure}."
            )


def refuse_moved_cells(columns: Sequence[DataColumn], places: Ints, lines: Lines) -> None:
    """What only the typed columns show. `places` are theirs in the file, and `lines` are those of the records."""
    if len(columns) < 2 or not len(lines.lengths) or not np.ptp(lines.lengths):
        return
    _refuse_short_lines(columns, np.searchsorted(places, lines.lengths), lines.numbers, lines.file)
    # A long line whose extra cell is empty has a spare separator at its end, or else a gap that was pushed there.
    long, usual = (np.flatnonzero(test(lines.lengths, places[-1] + 1)) for test in (np.greater, np.equal))
    own, before = (_fit(columns[-1], long, home, usual) for home in (columns[-1], columns[-2]))
    if len(moved := long[(own < _WELL) & (before == _WELL)]) and len(long) < len(usual):
        raise Problem(
            f"Line {lines.numbers[moved[0]]:,} of {lines.file} has more cells than the other lines, and its values "
            "seem too far right. Put quotation marks around a value with a separator in it, or remove the extra cell."
        )


def _refuse_short_lines(columns: Sequence[DataColumn], lengths: Ints, numbers: Ints, file: str) -> None:
    """A line that lacks a middle cell has the rest too far left. `lengths` count the table's columns only.

    Whichever cell is absent, the line's last one has moved. So a line is in order if that cell fits its own column
    better than those that it could have come from.
    """
    short = np.flatnonzero(lengths < len(columns))
    full = np.flatnonzero(lengths >= len(columns))
    if not len(short) or not len(full):
        return
    last = np.zeros(len(short), np.intp)
    for position, column in enumerate(columns):
        last[~column.typed.among(*GAPS)[short]] = position
    doubted = []
    for position, length in set(zip(last.tolist(), lengths[short].tolist(), strict=True)):
        rows, column = short[(last == position) & (lengths[short] == length)], columns[position]
        own = _fit(column, rows, column, full)
        later = columns[position + 1 :][: len(columns) - length]
        other = np.max([_fit(column, rows, origin, full) for origin in later], axis=0)
        unsure = (other > _NO) & (other >= own)
        # Where most such lines plainly end early, so do the few that could be read either way.
        doubted += rows[other > own if 2 * unsure.sum() < len(rows) else unsure].tolist()
    if doubted:
        first = listed((f"{number:,}" for number in numbers[sorted(doubted)[:5]]), total=len(doubted))
        subject = f"Line {first} of {file} has" if len(doubted) == 1 else f"Lines {first} of {file} have"
        raise Problem(
            f"{subject} fewer than the {len(columns):,} cells of the other lines, and it is not clear which are "
            "absent. Give every line all its separators, with nothing or NA for a value that is not known."
        )


def _fit(column: DataColumn, rows: Ints, home: DataColumn, full: Ints) -> Ints:
    """How the column's cells in `rows` would fit among those that `home` has in the `full` rows."""
    fit = np.full(len(rows), _NO)
    for kinds in (Holds.NUMBER, Holds.CODE), (Holds.DATE,), (Holds.TIME,), (Holds.BOOLEAN,):
        known, alike = home.typed.values[full[home.typed.among(*kinds)[full]]], column.typed.among(*kinds)[rows]
        if len(known) and alike.any():
            values, low, high = column.typed.values[rows[alike]], known.min(), known.max()
            near = (values >= low - min((high - low) / 2, abs(low) / 2)) & (values <= high + (high - low) / 2)
            if (known == np.round(known)).all():
                near &= values == np.round(values)
            fit[alike] = np.where(near, _WELL, _PERHAPS)
    texts = set(home.cells[full[home.typed.holds[full] == Holds.TEXT]].tolist())
    if texts:
        is_text = column.typed.holds[rows] == Holds.TEXT
        fit[is_text] = [_WELL if text in texts else _PERHAPS for text in column.cells[rows[is_text]].tolist()]
    return fit
