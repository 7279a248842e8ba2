"""Reads NN_Setup back. People edit it by hand, so rows are found by their labels and never by their addresses."""

from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from typing import Any

from xlnn.address import Area
from xlnn.data.names import DIRECTIONS
from xlnn.data.roles import Role
from xlnn.problems import Problem, Problems
from xlnn.reading.grid import UNSAVED, Grid
from xlnn.reading.labels import cell_text, quoted
from xlnn.report.catalogue import RESULTS
from xlnn.report.render.blocks import Formula, Plain
from xlnn.report.setup.contents import (
    COLUMN_HEADINGS,
    COLUMNS_TITLE,
    DIRECTION,
    FORMAT,
    FORMAT_LABEL,
    HINTS_TITLE,
    MAIN_TITLE,
    MORE_TITLE,
    NOTES_TITLE,
    PER_COLUMN,
    ROLES,
    SETTING_HEADINGS,
    TITLES,
    VALUE,
    WRITTEN_FOR_LABEL,
    Setup,
    is_filled_in,
)
from xlnn.settings import DECLARED, parse
from xlnn.settings.kinds import Choice, Kind, PerColumn, as_text, as_word

_ROLE_WORDS: dict[str, Role] = {
    **{role: role for role in ROLES},
    "target": "output",
    "category": "categorical",
    "ignore": "ignored",
    "inputs": "input",
}
_EARLIER_TITLES = ("Data: columns", "Parameters: network", "Parameters: training", "Parameters: stopping", "Output")
_TITLES = {as_word(title) for title in (COLUMNS_TITLE, MAIN_TITLE, *TITLES.values(), *TITLES, *_EARLIER_TITLES)}
"""Earlier releases wrote a group's name alone, or one of _EARLIER_TITLES."""
_LINKS = {as_word(label) for label in RESULTS.values()}
"""Some links are spelled as settings are, such as Search."""
_PARTS = {as_word(HINTS_TITLE): "hints", as_word(NOTES_TITLE): "notes"}
_BY_HELP = {declared.help: key for key, declared in DECLARED.items() if declared.on_sheet}


def is_setup(grid: Grid) -> bool:
    return FORMAT_LABEL in grid.cells.ravel().tolist()


def read_setup(grid: Grid, formulas: Mapping[Area, str], problems: Problems) -> Setup:
    """What cannot be read is added to `problems`."""
    return _Reader(grid, formulas, problems).read()


class _Reader:
    """Goes down the rows. A table's headings, or a title, say which part of the sheet the next rows are in."""

    def __init__(self, grid: Grid, formulas: Mapping[Area, str], problems: Problems) -> None:
        self.grid, self.formulas, self.problems = grid, formulas, problems
        self.rows: list[list[object]] = grid.cells.tolist()
        self.words = [[as_word(cell) for cell in row] for row in self.rows]
        self.setup = Setup()
        self.row = 0
        self.under: dict[str, int] = {}
        """The grid's column under each heading."""

    def read(self) -> Setup:
        self._check_format()
        # A row counts wherever it has been moved to, even above the headings of its table.
        for words in reversed(self.words):
            self._headings(words, COLUMN_HEADINGS)
            self._headings(words, SETTING_HEADINGS)
        part, seen = "top", set()
        for row, words in enumerate(self.words):
            self.row, filled = row, [word for word in words if word]
            if not filled or (part not in ("columns", "notes") and filled[0] == as_word(FORMAT_LABEL)):
                continue
            if filled == [as_word(MORE_TITLE)] or (part == "top" and _LINKS.issuperset(filled)):
                continue
            if self._headings(words, COLUMN_HEADINGS):
                seen.add(part := "columns")
            elif self._headings(words, SETTING_HEADINGS):
                seen.add(part := "settings")
            elif len(filled) == 1 and filled[0] in _PARTS:
                part = _PARTS[filled[0]]
            elif not (len(filled) == 1 and filled[0] in _TITLES and self._headings_follow()):
                with self.problems.noting():
                    self._read_row(part)
        if len(seen) < 2:
            self.problems.add(
                f"{self.grid.sheet} has lost the headings of its tables, so it cannot be read. "
                "Undo that change, or delete the sheet and use Set Up again.",
                self.grid.at(0, 0),
            )
        return replace(self.setup, written_for=self._written_for())

    def _written_for(self) -> str | None:
        for row in self.rows:
            if FORMAT_LABEL in row and WRITTEN_FOR_LABEL in row[:-1]:
                return as_text(row[row.index(WRITTEN_FOR_LABEL) + 1]) or None
        return None

    def _check_format(self) -> None:
        for at, words in enumerate(self.words):
            label, number, *_ = [word for word in words if word] + ["", ""]
            if label == as_word(FORMAT_LABEL) and number.isdecimal() and float(number) > FORMAT:
                cell = self.grid.at(at, words.index(number))
                raise Problem(f"{cell} says that a newer xlnn made this setup sheet. Upgrade xlnn to use it.", cell)

    def _headings(self, words: list[str], headings: tuple[str, ...]) -> bool:
        if not all(as_word(heading) in words for heading in headings[:2]):
            return False
        self.under |= {heading: words.index(as_word(heading)) for heading in headings if as_word(heading) in words}
        return True

    def _headings_follow(self) -> bool:
        following = next((words for words in self.words[self.row + 1 :] if any(words)), [])
        return any(as_word(headings[0]) in following for headings in (SETTING_HEADINGS, COLUMN_HEADINGS))

    def _read_row(self, part: str) -> None:
        key = self._word(SETTING_HEADINGS[0])
        described = next((_BY_HELP[cell] for cell in self.rows[self.row] if cell in _BY_HELP), None)
        is_setting = key in DECLARED and DECLARED[key].on_sheet
        has_role = self._word(COLUMN_HEADINGS[1]) in _ROLE_WORDS
        # A column may have a setting's name. The setting's own row has its help, which an earlier release may have
        # worded otherwise, or is the only row with that name.
        is_moved = described or (is_setting and not has_role and sum(key in words for words in self.words) == 1)
        if part == "columns" and not is_moved:
            self._column()
        elif is_setting:
            self._setting(key)
        elif has_role and not described:
            self._column()
        elif described or part in ("settings", "notes"):
            if self._word(VALUE):
                self._check_no_setting_is_meant(key, described)
            self._keep()

    def _word(self, heading: str) -> str:
        return self.words[self.row][self.under[heading]] if heading in self.under else ""

    def _cell(self, heading: str) -> Area:
        return self.grid.at(self.row, self.under.get(heading, 0))

    def _value(self, label: str, heading: str) -> object:
        """What is under a heading, and None if that is empty."""
        if heading not in self.under:
            return None
        value, cell = self.rows[self.row][self.under[heading]], self._cell(heading)
        if value is UNSAVED:
            raise Problem(f"{cell} has a formula with no saved value. Open the workbook in Excel and save it.", cell)
        if cell in self.formulas:
            self.setup.formulas[label, heading] = Formula(self.formulas[cell], _plain(value))
        return value if as_text(value) else None

    def _column(self) -> None:
        if not self._word(COLUMN_HEADINGS[0]):
            self._keep()
            return
        name, cell = cell_text(self.rows[self.row][self.under[COLUMN_HEADINGS[0]]]), self._cell(COLUMN_HEADINGS[1])
        if earlier := self.setup.role_cells.get(name):
            raise Problem(f"{cell} gives {name} a second role, after {earlier.a1}. Delete one row.", cell)
        role = self._value(name, COLUMN_HEADINGS[1])
        self.setup.role_cells[name], self.setup.roles[name] = cell, _ROLE_WORDS.get(as_word(role))
        if role is not None and self.setup.roles[name] is None:
            raise Problem(f"{cell}: the role of {name} cannot be {quoted(role)}. Give {Choice(*ROLES).expects}.", cell)
        for key, places in PER_COLUMN.items():
            kind, headings = DECLARED[key].kind, COLUMN_HEADINGS[places]
            assert isinstance(kind, PerColumn)
            parts = tuple(map(partial(self._part, name), headings, kind.parts.values()))
            if any(part is not None for part in parts):
                self.setup.values.setdefault(key, {})[name] = parts
        if direction := self._part(name, DIRECTION, Choice(*DIRECTIONS)):
            self.setup.directions[name], self.setup.direction_cells[name] = direction, self._cell(DIRECTION)

    def _part(self, name: str, heading: str, kind: Kind) -> Any:
        value, cell = self._value(name, heading), self._cell(heading)
        try:
            return None if value is None else kind.parse(value)
        except (ValueError, OverflowError):
            raise Problem(
                f"{cell}: {heading} of {name} cannot be {quoted(value)}. Give {kind.expects}.", cell
            ) from None

    def _setting(self, key: str) -> None:
        cell = self._cell(VALUE)
        if earlier := self.setup.setting_cells.get(key):
            raise Problem(f"{cell} sets {key} again, after {earlier.a1}. Delete one row.", cell)
        self.setup.setting_cells[key] = cell
        typed = self._value(key, VALUE)
        try:
            value = parse(key, typed)
        except Problem as problem:
            raise Problem(f"{cell}: {problem}", cell) from None
        is_preset = is_filled_in(key, value) or (value is None and key != "seed")
        # Automatic on the sheet is a choice: it keeps the grey settings from choosing another method.
        if not is_preset or (key == "method" and value):
            self.setup.values[key] = value

    def _check_no_setting_is_meant(self, key: str, described: str | None) -> None:
        cell = self._cell(SETTING_HEADINGS[0])
        if key in DECLARED:
            raise Problem(f"{cell}: {key} has no row of its own. Delete it, and use the table of columns.", cell)
        if meant := described or next(iter(get_close_matches(key, _BY_HELP.values(), 1, 0.8)), None):
            wrong = f"there is no setting named {key[:60]}" if key else "the setting's name is gone"
            raise Problem(f"{cell}: {wrong}. Did you mean {meant}?", cell)

    def _keep(self) -> None:
        if kept := [_plain(cell) for cell in self.rows[self.row] if cell is not UNSAVED and cell != ""]:
            self.setup.notes.append(kept)


def _plain(cell: object) -> Plain:
    return cell if isinstance(cell, str | int | float) else cell_text(cell)
