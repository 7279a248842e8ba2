"""One column of a table, read as amounts or as levels."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from xlnn.address import Area
from xlnn.arrays import Bools, Floats, Ints, Objects
from xlnn.problems import Problem
from xlnn.reading.cells import GAPS, SURE_GAPS, VALUES, Holds, Typed, factorize
from xlnn.reading.dates import date_text, is_period
from xlnn.reading.labels import cell_text, counted, level_key, level_label, level_order, listed, quoted
from xlnn.reading.levels import join_slips, versions

_TEN_YEARS = 3653
_MOST_UNITS = 3
_MOST_VERSIONS = 100
# An amount before its unit, or after one if it has decimals: R1 and R2 are names, and R 12.50 is not.
_MEASURE = re.compile(r"[<>~≤≥]?\s*-?\d[\d.,]*(\s*[^\d\s][^\d]{0,9}[23]?)?|([^\W\d]{1,3})\s?\d[\d., ]*[.,]\d\d")
_COMPLAINTS = {
    Holds.UNSAVED: "a formula with no saved value. Open the workbook in Excel, save it, and try again.",
    Holds.UNSURE_NUMBER: "{cell}, whose mark could stand for decimals or for thousands. "
    "Set decimal to point or comma, to say which is the decimal mark.",
    Holds.UNSURE_DATE: "{cell}, which can be read as more than one date. "
    "Set date_order to day_first, month_first or year_first.",
    Holds.UNSURE_PERCENT: "{cell} without a percent sign, where other cells have one. Write them all alike.",
    Holds.SWAPPED_DATE: "{cell}, but every date after the 12th of a month is text, so Excel has probably swapped the "
    "day and month of the others. Import the column again, with the right order of day and month.",
    Holds.UNSURE_TIME: "{cell}, which could be hours or minutes. Write all the times as hours, minutes and seconds.",
    Holds.DASH: "a lone dash, which could be a gap or a zero. Set dash to missing or zero.",
    Holds.HUGE: "{cell}, which is too large to compute with. Correct it, or empty the cell.",
    Holds.TEXT: "{cell}, which is not a {kind}. Correct it, empty the cell, or give it in missing_codes{otherwise}.",
    Holds.DATE: "{cell}, but the column has both dates and plain numbers. Correct it, or format them all alike.",
}


@dataclass(frozen=True, eq=False)
class DataColumn:
    name: str
    cells: NDArray[Any]
    typed: Typed
    at: Callable[[int], Area | None]
    """Where a row's cell is. A DataFrame's cells are nowhere."""
    guessed: Ints
    """The rows, such as 1,234, whose decimal mark neither the column nor a setting tells."""
    gap_codes: tuple[float | str, ...] = ()

    def with_gap_codes(self, codes: tuple[float | str, ...]) -> "DataColumn":
        """A cell that equals a code, as a number or as text in lower case, is a gap."""
        if not codes:
            return self
        coded = np.isin(self.typed.values, [code for code in codes if not isinstance(code, str)])
        words = {code if isinstance(code, str) else cell_text(code) for code in codes}
        rest = np.flatnonzero(~self.typed.among(Holds.NUMBER, Holds.EMPTY))
        distinct, positions = factorize(self.cells[rest].tolist())
        coded[rest] |= np.array([cell_text(cell).lower() in words for cell in distinct], bool)[positions]
        typed = replace(self.typed, holds=self.typed.holds.copy(), values=self.typed.values.copy())
        typed.holds[coded], typed.values[coded] = Holds.GAP_CODE, np.nan
        return replace(self, typed=typed, guessed=self.guessed[~coded[self.guessed]], gap_codes=codes)

    def place(self, row: int) -> str:
        return str(self.at(row) or f"row {row + 1:,}")

    def places(self, rows: Ints) -> str:
        return listed(map(self.place, rows[:3].tolist()), 3, len(rows))

    def count(self, *kinds: Holds) -> int:
        return sum(self._counts[kind] for kind in kinds)

    @cached_property
    def kind(self) -> Literal["number", "date", "boolean", "category"]:
        """What the column is by its cells. A few texts do not make a category of a column of numbers."""
        values, texts = self.count(*VALUES), self.count(Holds.TEXT)
        if texts > values:
            numbers = np.unique(self.typed.values[self.typed.among(*VALUES)])
            if len(numbers) <= 2 or len(numbers) <= len(set(map(str, self.cells[self.typed.holds == Holds.TEXT]))):
                return "category"
        if values and self.count(Holds.BOOLEAN) == values:
            return "category" if texts and 10 * texts > values else "boolean"
        return "date" if 2 * self.count(Holds.DATE, Holds.UNSURE_DATE, Holds.SWAPPED_DATE) > values else "number"

    @cached_property
    def are_periods(self) -> bool:
        """Whether its dates are the likes of 2024 Q1. As levels they keep that name."""
        return bool(self.count(Holds.DATE)) and all(map(is_period, self.cells[self.typed.holds == Holds.DATE]))

    @cached_property
    def has_units(self) -> bool:
        """Whether the texts are many different amounts with a unit, such as 12 kg, or 3k and 1.2M."""
        sample = {cell_text(cell) for cell in self.cells[np.flatnonzero(self.typed.holds == Holds.TEXT)[:500]]}
        units = {match and (match[1] or match[2] or "").strip().lower() for match in map(_MEASURE.fullmatch, sample)}
        most = _MOST_UNITS if any(" " in text or "." in text for text in sample) else 1  # 12A and 14B are seats
        return len(sample) > 12 and len(units) <= most and None not in units

    def amounts(self, dash: str) -> Floats:
        """NaN for a gap, and for the cells that `faults` names."""
        if dash == "zero" and self.count(Holds.DASH):
            return np.where(self.typed.holds == Holds.DASH, 0.0, self.typed.values)
        return self.typed.values

    def gaps(self, dash: str, category: bool = False) -> Bools:
        if category:
            return self.typed.among(*(SURE_GAPS if self.count(Holds.TEXT) else GAPS))
        return self.typed.among(*GAPS, Holds.DASH) if dash == "missing" else self.typed.among(*GAPS)

    def faults(self, dash: str) -> dict[Holds, Ints]:
        """The rows that cannot be read as amounts, by what they hold."""
        kinds = [kind for kind in _COMPLAINTS if kind != Holds.DATE and (kind != Holds.DASH or dash == "refuse")]
        found: dict[Holds, Ints] = {
            kind: np.flatnonzero(self.typed.holds == kind) for kind in kinds if self.count(kind)
        }
        if self.count(Holds.DATE) and self.count(Holds.NUMBER):
            # Excel turns a typed 1.5 or 3-4 into a date. A date that has only lost its format lies near the others.
            dated, plain = self.typed.holds == Holds.DATE, self.typed.holds == Holds.NUMBER
            few, most = (plain, dated) if self.kind == "date" else (dated, plain)
            low, high = self.typed.values[most].min(), self.typed.values[most].max()
            reach = _TEN_YEARS if self.kind == "date" else high - low
            strays = np.flatnonzero(few & ((self.typed.values < low - reach) | (self.typed.values > high + reach)))
            found |= {Holds.DATE: strays} if len(strays) else {}
        return found

    def complaint(self, kind: Holds, rows: Ints, otherwise: str = "") -> Problem:
        """About the first of the rows that `faults` gives for a kind."""
        row = int(rows[0])
        words = {"cell": quoted(self.cells[row]), "kind": "date" if self.kind == "date" else "number"}
        message = f"In column {self.name}, {self.place(row)} holds "
        message += _COMPLAINTS[kind].format(**words, otherwise=otherwise)
        if len(rows) > 1:
            message += f" The same goes for {counted(len(rows) - 1, 'other cell')}: {self.places(rows[1:])}."
        return Problem(message, self.at(row))

    @cached_property
    def labels(self) -> tuple[list[str], Ints]:
        """A label for each distinct cell, and each row's position among them. A gap's label is empty."""
        if self.kind == "category" or self.are_periods:
            # Among texts, 1-2-3 or 50% is a name. Among its like it is a value, however it is spelled.
            texts, positions = self.texts
            return list(map(self._label, texts)), positions
        cells = self.cells.astype(object)
        cells[self.gaps("refuse", category=True)] = ""
        numbers = self.typed.among(Holds.NUMBER, Holds.TIME) & ~self.are_versions
        cells[numbers] = self.typed.values[numbers]
        dated = self.typed.holds == Holds.DATE
        days, positions = np.unique(self.typed.values[dated], return_inverse=True)
        cells[dated] = np.array([date_text(day) for day in days.tolist()], object)[positions]
        return self._labelled(cells, self._label)

    @cached_property
    def texts(self) -> tuple[list[str], Ints]:
        """As `labels`, but each cell by its own text, whatever the column's kind."""
        cells = self.cells.astype(object)
        cells[self.typed.among(*SURE_GAPS)] = ""
        return self._labelled(cells, cell_text)

    @cached_property
    def are_versions(self) -> Bools:
        """The likes of 1.10 beside 1.1 or 1.9. As levels they keep their last zero."""
        found = np.zeros(len(self.cells), bool)
        if self._versions:
            found[:] = [isinstance(cell, str) and cell.strip() in self._versions for cell in self.cells.tolist()]
        return found

    @cached_property
    def _versions(self) -> set[str]:
        numbers = self.typed.holds == Holds.NUMBER
        if len(np.unique(self.typed.values[numbers])) > _MOST_VERSIONS:
            return set()
        return versions(set(map(cell_text, set(self.cells[numbers].tolist()))))

    def _label(self, cell: object) -> str:
        return cell.strip() if isinstance(cell, str) and cell.strip() in self._versions else level_label(cell)

    @cached_property
    def levels(self) -> tuple[tuple[str, ...], Floats]:
        """The levels, each in its commonest spelling, and each row's position among them, with NaN for a gap."""
        labels, positions = self.labels
        levels = sorted(set(self._level_of.values()), key=lambda level: (level_order(level_key(level)), level))
        places = {level: place for place, level in enumerate(levels)}
        values = np.array([places[self._level_of[label]] if label else np.nan for label in labels], float)
        return tuple(levels), values[positions]

    @property
    def slips(self) -> dict[str, str]:
        """The level of each label that differs from it in more than letter case."""
        return {label: level for label, level in self._level_of.items() if level_key(label) != level_key(level)}

    @cached_property
    def _level_of(self) -> dict[str, str]:
        labels, positions = self.labels
        uses: Counter[str] = Counter()
        for label, count in zip(labels, np.bincount(positions, minlength=len(labels)).tolist(), strict=True):
            uses[label] += count
        del uses[""]
        return join_slips(uses)

    def _labelled(self, cells: Objects, label: Callable[[object], str]) -> tuple[list[str], Ints]:
        truths = self.typed.holds == Holds.BOOLEAN  # to Python, TRUE and 1 are the same
        cells[truths] = np.where(self.typed.values[truths] == 1, "TRUE", "FALSE")
        distinct, positions = factorize(cells.tolist())
        return list(map(label, distinct)), positions

    @cached_property
    def _counts(self) -> list[int]:
        counts: list[int] = np.bincount(self.typed.holds, minlength=len(Holds)).tolist()
        return counts
