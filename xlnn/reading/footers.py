"""Rows inside a table that are not records: units, totals, footnotes and repeats of the heading."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from xlnn.arrays import Bools, Floats, Ints
from xlnn.reading.cells import VALUES, Holds, factorize, glance
from xlnn.reading.column import DataColumn
from xlnn.reading.labels import cell_text, heading_key, listed, plural

_SUM = (
    r"(sub-?)?totals?|sum|(zwischen)?summe|(ins)?gesamt(ergebnis|summe)?|ergebnis|totaal|totale|somme|suma|razem"
    r"|合計|合计|小計|小计|итого"
)
_STATISTIC = r"averages?|avg|mean|mittelwert|moyenne|median|count|min(imum)?|max(imum)?|st\w*\.? ?dev\w*|sd|variance"
_SAYS_SUM = re.compile(rf"\b({_SUM})\b", re.IGNORECASE)
_SAYS_SUMMARY = re.compile(rf"\b({_SUM}|{_STATISTIC}|all|overall)\b", re.IGNORECASE)
_ONLY_SUM = re.compile(rf"((grand|overall)[ -]?)?({_SUM})( général)?( ?\(.*\))?\W*", re.IGNORECASE)
_MOST_FOOTERS = 20
_FEWEST_SUMMED = 5
_ROUNDING = 1e-3
"""A file that is saved as it is shown has sums of numbers that had more digits."""


def not_records(columns: Sequence[DataColumn], written: Sequence[str], bare_sums: bool = True) -> dict[str, Ints]:
    """The rows to leave out, by what they are. `written` are the headings, if there is a heading row.

    With `bare_sums`, a row that looks like any other is a total if its numbers are the sums of the rest.
    """
    if not columns or len(columns[0].cells) < 3:
        return {}
    body = _Body(columns, bare_sums)
    totals, notes = body.footers()
    records = np.ones(len(columns[0].cells), bool)
    records[totals + notes] = False
    found = {
        "a total": sorted(totals + body.subtotals(records, totals[:1])),
        "a note": notes,
        "a row of units": [0] if written and body.starts_with_units() else [],
        "a repeat of the heading": body.repeats(written) if written else [],
    }
    return {what: np.array(rows) for what, rows in found.items() if rows}


def says_sum(label: str) -> bool:
    return bool(_SAYS_SUM.search(label))


def left_out_notes(found: Mapping[str, Ints]) -> list[str]:
    """`found` counts rows from 0."""
    return [
        f"Left out as {what}: {plural('row', len(rows))} {listed((rows[:5] + 1).tolist(), total=len(rows))}."
        for what, rows in found.items()
    ]


@dataclass(frozen=True)
class _Body:
    columns: Sequence[DataColumn]
    bare_sums: bool

    @cached_property
    def holds(self) -> NDArray[np.int8]:
        """(rows, columns)"""
        return np.array([column.typed.holds for column in self.columns]).T

    @cached_property
    def numeric(self) -> Bools:
        """The columns with more values than texts."""
        return np.array([column.count(*VALUES) > column.count(Holds.TEXT) for column in self.columns])

    def having(self, row: int, kind: Holds) -> list[DataColumn]:
        return [self.columns[position] for position in np.flatnonzero(self.holds[row] == kind).tolist()]

    def texts(self, row: int) -> list[str]:
        return [cell_text(column.cells[row]) for column in self.having(row, Holds.TEXT)]

    def label(self, row: int) -> str:
        """The row's first text."""
        return "".join(self.texts(row)[:1])

    def numbers(self, row: int) -> list[Floats]:
        """The values of the columns in which the row has a plain number."""
        return [column.typed.values for column in self.having(row, Holds.NUMBER)]

    def has_values(self, row: int) -> bool:
        return bool(np.isin(self.holds[row], VALUES).any())

    def repeats(self, written: Sequence[str]) -> list[int]:
        headed = [(column, heading_key(text)) for column, text in zip(self.columns, written, strict=True) if text]
        if len(headed) < 2:
            return []
        # In a column of numbers, only the few texts need a look.
        worded = [column for column, key in headed if glance(key) == Holds.TEXT] or [headed[0][0]]
        rarest = min(worded, key=lambda column: column.count(Holds.TEXT))
        rows: list[int] = np.flatnonzero(rarest.typed.holds == Holds.TEXT).tolist()
        for column, key in headed:
            rows = [row for row in rows if heading_key(cell_text(column.cells[row])) == key]
        return rows

    def starts_with_units(self) -> bool:
        """Whether the first row numbers the columns, is a rule of dashes, or has only texts over the numbers."""
        first = self.holds[0]
        if len(self.holds) < 4:
            return False
        if self.has_values(0):
            numbers = [abs(column.typed.values[0]) for column in self.columns]
            return len(numbers) > 2 and not self.numeric.all() and numbers == list(range(1, len(numbers) + 1))
        if np.isin(first, (Holds.DASH, Holds.EMPTY)).all() and self.numeric.any():
            # Lone dashes over nothing but numbers could be zeros.
            return any(not self.numeric.all() or "--" in column.cells[0] for column in self.having(0, Holds.DASH))
        units = list(compress(self.columns, self.numeric))
        texts = [cell_text(column.cells[0]) for column in units if column.typed.holds[0] in (Holds.TEXT, Holds.DASH)]
        if not (first[self.numeric] == Holds.TEXT).any():
            return False
        return any(text[0] in "([" for text in texts) or (len(texts) > 1 and 2 * len(texts) >= len(units))

    def footers(self) -> tuple[list[int], list[int]]:
        """The totals and the notes among the last rows."""
        end = height = len(self.holds)
        first = max(2, height - _MOST_FOOTERS)
        while end > first and self._is_note(end - 1):
            end -= 1
        notes = list(range(end, height))
        # Every figure under a table is of the records, so the first one tells where they end.
        for start in range(first, end):
            below = range(start + 1, end)
            if self._summarizes(start, start, not below) and all(self._follows(row, start) for row in below):
                return [start, *below], notes
        return [], notes

    def _is_note(self, row: int) -> bool:
        texts = self.texts(row)
        if not texts or len(self.columns) == 1 or self.has_values(row) or not self._is_new(row):
            return False
        alone = len(texts) == 1 and np.count_nonzero(self.holds[row] != Holds.EMPTY) == 1
        wordy = len(self.columns) > 2 or len(texts[0].split()) > 2
        return bool((self.holds[row, self.numeric] == Holds.TEXT).any()) or (alone and wordy)

    def _is_new(self, row: int) -> bool:
        """Whether no row above has the row's label in that column, as it would have a level."""
        column = self.having(row, Holds.TEXT)[0]
        return not (column.cells[:row] == column.cells[row : row + 1]).any()

    def _follows(self, row: int, end: int) -> bool:
        """Whether a row under a total is no record either."""
        if self._is_labelled(row) or not self.has_values(row):
            return True
        return self._has_odd_gap(row, end) or self._summarizes(row, end, False)

    def _is_labelled(self, row: int) -> bool:
        return bool(_SAYS_SUMMARY.search(self.label(row))) and self._is_new(row)

    def _has_odd_gap(self, row: int, end: int) -> bool:
        """Whether the row is empty in a column in which none of the rows before `end` is."""
        return any(Holds.EMPTY not in column.typed.holds[:end] for column in self.having(row, Holds.EMPTY))

    def _summarizes(self, row: int, end: int, is_last: bool) -> bool:
        """Whether the row holds figures of the rows before `end`. Max may be a name, so a label alone proves little."""
        label, numbers = self.label(row), self.numbers(row)
        says_only_total = len(self.texts(row)) == 1 and _ONLY_SUM.fullmatch(label)
        if says_only_total and self._is_new(row) and (is_last or self._is_labelled(row + 1)):
            return True
        if not numbers:
            return False
        labelled = self._is_labelled(row)
        if labelled and says_sum(label) and any(_is_sum(values[row], values[:end]) for values in numbers):
            return True
        stands_out = self.bare_sums or labelled or self._has_odd_gap(row, end)
        if stands_out and _are_sums((values[row], values[:end]) for values in numbers):
            return True
        if not labelled and (end < _FEWEST_SUMMED or label or not self._has_odd_gap(row, end)):
            return False
        agreed = np.array([_agrees(values[row], values[:end]) for values in numbers])
        # Without a label, only an average or a sum tells: any record may hold a minimum or a median.
        return bool(agreed[:, :2].any(axis=1).all() or (labelled and agreed.all(axis=0).any()))

    def subtotals(self, records: Bools, grand: list[int]) -> list[int]:
        """Rows such as `North Total` that hold the sum or the average of the rows before or after them."""
        labels = self._summary_labels(records)
        rows = np.array(sorted({*labels, 0} if self._tops_the_table(records) else labels), np.intp)
        if not 0 < 2 * len(rows) <= records.sum():
            return []
        records = records.copy()
        records[rows] = False
        numbers = [column.typed.values for column in self.columns if column.count(Holds.NUMBER)]
        filled = sum((np.nan_to_num(values[rows]) != 0 for values in numbers), np.zeros(len(rows)))
        agreed = sum((_agree_with_groups(values, records, rows) for values in numbers), np.zeros((3, len(rows))))
        proved = 2 * agreed.max(axis=0) >= np.maximum(filled, 1)
        # Rows with one label stand or fall together: a level that is called Total adds up only by chance.
        names, family = factorize([labels.get(row, "") for row in rows.tolist()])
        sizes = np.bincount(family)
        chosen = (np.bincount(family, proved) >= 0.8 * sizes) & (np.bincount(family, agreed.max(axis=0)) >= 1)
        # A subtotal of subtotals has no records next to it, but the grand total does without it.
        if any(_is_sum(values[row], values[records], 0.0) for row in grand for values in numbers) or chosen.any():
            chosen |= bool(grand) & (sizes == 1) & np.array([says_sum(name) for name in names])
        found: list[int] = rows[chosen[family]].tolist()
        return found

    def _tops_the_table(self, records: Bools) -> bool:
        return self.bare_sums and _are_sums((values[0], values[records][1:]) for values in self.numbers(0))

    def _summary_labels(self, records: Bools) -> dict[int, str]:
        """The rows whose label has a word such as total."""
        is_text = self.holds == Holds.TEXT
        first = np.where(is_text.any(axis=1) & records, is_text.argmax(axis=1), -1)
        found: dict[int, str] = {}
        for position, column in enumerate(self.columns):
            if column.count(Holds.TEXT) and (mine := first == position).any():
                labels, positions = column.texts
                said = np.array([bool(_SAYS_SUMMARY.search(label)) for label in labels])
                found |= {row: labels[positions[row]] for row in np.flatnonzero(said[positions] & mine).tolist()}
        return found


def _is_sum(value: float, values: Floats, rounding: float = _ROUNDING) -> bool:
    """A sum must stand out: values of both signs can cancel by design, as above an experiment's center point."""
    if abs(value) <= np.nanmax(np.abs(values[-_MOST_FOOTERS:]), initial=0):
        return False
    values = np.nan_to_num(values)
    largest = np.abs(values).max(initial=0)
    # In 1, 2, 4, 8 and so on, each value is nearly the sum of those before.
    close = np.isclose(value, values.sum(), rtol=1e-9 + rounding * (abs(value) > 2.5 * largest), atol=0)
    return bool(close and np.count_nonzero(values) >= _FEWEST_SUMMED and abs(value) > largest)


def _are_sums(pairs: Iterable[tuple[float, Floats]]) -> bool:
    """Without a label to go by, every number must be the sum of its values, and one must stand out."""
    telling = False
    for value, values in pairs:
        if _is_sum(value, values):
            telling = True
        elif not np.isclose(value, np.nansum(values), rtol=_ROUNDING, atol=0):
            return False
    return telling


def _agrees(value: float, values: Floats) -> Bools:
    """With the sum, the mean and each other usual figure of the values, perhaps rounded."""
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return np.zeros(8, bool)
    spread = values.std(ddof=1)
    figures = values.sum(), values.mean(), np.median(values), values.min(), values.max(), len(values), spread, spread**2
    rounded = 0.05 if value == round(value, 1) != round(value) else 0.0
    return np.isclose(value, figures, rtol=0, atol=max(0.02 * spread, min(rounded, 0.1 * spread)))


def _agree_with_groups(values: Floats, records: Bools, rows: Ints) -> Floats:
    """(3, rows): 1 where a row has the sum or the mean of the records since the row before, up to the next, or of all.

    To equal a group of one record counts half, since neighbours often share values.
    """
    present = records & ~np.isnan(values)
    group = np.searchsorted(rows, np.flatnonzero(present))
    by_group = (np.bincount(group, weights, len(rows) + 1) for weights in (values[present], None, values[present] != 0))
    sums, counts, terms = (np.array([each[:-1], each[1:], np.full(len(rows), each.sum())]) for each in by_group)
    own = values[rows]
    summed = np.isclose(own, sums, rtol=_ROUNDING, atol=0)
    averaged = np.isclose(own * counts, sums, rtol=_ROUNDING, atol=0) & (own != np.round(own))
    return np.asarray(((summed | averaged) & (own != 0)) * np.minimum(terms, 2) / 2)
