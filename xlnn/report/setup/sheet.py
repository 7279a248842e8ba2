"""NN_Setup, the dialog sheet, made from the declarations of the settings."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np

from xlnn.analysis.expression.parsed import HINTS, reference
from xlnn.data.names import DIRECTIONS
from xlnn.data.roles import OUTPUT_ROLES, Role
from xlnn.reading.cells import GAPS
from xlnn.reading.dates import date_text
from xlnn.reading.labels import counted, in_words, listed
from xlnn.reading.table import DataTable
from xlnn.report.render.blocks import Block, Cell, Column, Fold, Formula, Options, Plain, Sheet, Table, Text
from xlnn.report.render.looks import GENERAL
from xlnn.report.setup.contents import (
    COLUMN_HEADINGS,
    COLUMNS_TITLE,
    DIRECTION,
    FORMAT,
    FORMAT_LABEL,
    HINTS_TITLE,
    MAIN_SETTINGS,
    MAIN_TITLE,
    MODEL_CELL,
    MORE_TITLE,
    NOTES_TITLE,
    PER_COLUMN,
    ROLES,
    SETTING_HEADINGS,
    TITLES,
    VALUE,
    WRITTEN_FOR_LABEL,
    Setup,
    filled_in,
)
from xlnn.settings import DECLARED, Settings, default
from xlnn.settings.declare import When
from xlnn.settings.kinds import Choice, Kind, Number, PerColumn, Share

_FOUND_BY_SET_UP = ("sheet", "range")
"""Set Up always fills these in, so they do not open their group as other changed settings do."""
_MOST_COLUMNS_FIRST = 12
"""With more columns, the main choices go above them, to stay on the first screen."""
_GUIDE = (
    "Yellow cells are yours to change. An empty one takes its default, and a grey one has no effect now. "
    "For numbers that are only codes, choose categorical to predict from them, or classes to predict them. "
    "Further right, a column can get its own coding, bounds for the simulation, and a direction: with rises, the "
    "prediction never falls as that input grows."
)
_MEANINGS: dict[Role, str] = {
    "output": "Predict",
    "classes": "Predict the class in",
    "input": "Use the amount",
    "categorical": "Use the label",
    "time": "When it happened",
    "group": "Whom or what it is about",
    "weight": "How much a row counts",
    "partition": "Train, validate or test",
    "ignored": "Leave out",
}
_INPUT_ROLES = ("input", "categorical", "time", "group")
_NO_COLUMNS = "Paste your table on its sheet, and press Set Up to list its columns here."
_NO_OUTPUT = "Choose output as the role of the column to predict."
_READY = "Ready to predict ", " from ", ". Press Train on the Neural Net tab, or save and use: xlnn run"
_GREY = {"font_color": "#9AA1AB", "bg_color": "#F3F4F6"}
_ROLE_LOOKS = {
    **{role: {"bold": True, "bg_color": "#CDE8D8"} for role in OUTPUT_ROLES},
    "ignored": {"font_color": _GREY["font_color"]},
}
_NAMES, _VALUES, _DEFAULTS = 1, 2, 4
"""Columns of a table of settings. The table of columns has its names and its roles in the same places."""
_LABEL_WIDTH, _NAME_WIDTH, _VALUE_WIDTH, _HELP_WIDTH = 25, 24, 20, 66

_Places = dict[str, tuple[Table, int]]
"""The table and row of each setting."""


def setup_sheet(name: str, setup: Setup, remarks: Mapping[str, str]) -> Sheet:
    """`remarks` says, by heading, what a column holds or why its role was proposed."""
    columns = _columns_table(setup, remarks)
    places: _Places = {}
    groups = {title: _folded_settings(group) for group, title in TITLES.items()}
    tables = _settings_tables({MAIN_TITLE: MAIN_SETTINGS, **groups}, setup, places)
    first: list[Block] = [Fold(COLUMNS_TITLE, [columns], is_open=True), Fold(MAIN_TITLE, [tables[MAIN_TITLE]], True)]
    if len(setup.roles) > _MOST_COLUMNS_FIRST:
        first.reverse()
    changed = {*setup.choices(), *(key for key, heading in setup.formulas if heading == VALUE)} - {*_FOUND_BY_SET_UP}
    last_line: list[Plain] = [FORMAT_LABEL, FORMAT, WRITTEN_FOR_LABEL, setup.model]
    blocks = [
        _status(setup, columns),
        Text(_GUIDE, "note"),
        *first,
        Text(MORE_TITLE, "section"),
        *(Fold(title, [tables[title]], not changed.isdisjoint(keys), "fold") for title, keys in groups.items()),
        Fold(HINTS_TITLE, [_hints_table(setup)], style="fold"),
        Table([Column("", [cell], style="help", width=1) for cell in last_line], headings=False),
    ]
    if setup.notes:
        # Clear of the columns of names and values, where a note could pass for a setting.
        cells = [Column("", values, GENERAL, "plain", width=1) for values in ((), (), (), *zip_longest(*setup.notes))]
        blocks.append(Table(cells, NOTES_TITLE, headings=False))
    table, row = places["model"]
    names = {MODEL_CELL: table.ref(_VALUES, row)}
    return Sheet(
        name, "Neural network setup", blocks, names=names, hidden_names=set(names), rules=_rules(places, columns)
    )


def _folded_settings(group: str) -> list[str]:
    return [key for key, item in DECLARED.items() if item.group == group and item.on_sheet and key not in MAIN_SETTINGS]


def _rules(places: _Places, columns: Table) -> list[tuple[str, Options]]:
    """What has no effect is grey, and the output stands out."""
    idle = {
        table.span(row, 0, row, _VALUES): _idle(key, places, columns)
        for key, (table, row) in places.items()
        if DECLARED[key].needs
    }
    no_input = ",".join(f'{columns.same_row(_VALUES)}<>"{role}"' for role in ("", "input", "time"))
    idle[columns.ref(len(columns.columns) - 1)] = f"OR({_idle(DIRECTIONS[0], places, columns)},AND({no_input}))"
    return [
        *((ref, {"type": "formula", "criteria": f"={test}", "format": _GREY}) for ref, test in idle.items()),
        *(
            (columns.ref(_VALUES), {"type": "cell", "criteria": "==", "value": f'"{role}"', "format": looks})
            for role, looks in _ROLE_LOOKS.items()
        ),
    ]


def column_remarks(table: DataTable, settings: Settings, reasons: Mapping[str, str]) -> dict[str, str]:
    """What each column holds, or why its role was proposed."""

    def holds(heading: str) -> str:
        column = table.column(heading, settings)
        amounts = column.amounts(settings.dash)
        is_output = heading in settings.target
        if heading in (*settings.categorical, settings.group) or (is_output and column.kind == "category"):
            levels = column.levels[0]
            how_many = f"{len(levels):,} classes" if is_output else counted(len(levels), "level")
            what = f"{how_many}: {listed(map(_short, levels[:2]), total=len(levels))}"
        elif column.kind in ("number", "date") and np.isfinite(amounts).any():
            spell = date_text if column.kind == "date" else in_words
            what = f"{column.kind.title()}s from {spell(np.nanmin(amounts))} to {spell(np.nanmax(amounts))}"
        else:
            what = "TRUE and FALSE" if column.kind == "boolean" else "Text"
        return what + (f"; {counted(gaps, 'gap')}" if (gaps := column.count(*GAPS)) else "")

    return {name: f"Proposed because {reasons[name]}" if name in reasons else holds(name) for name in table.headings}


def _short(level: str) -> str:
    return level if len(level) <= 13 else f"{level[:12]}…"


def _status(setup: Setup, columns: Table) -> Text:
    """A line that says what to do next, and follows the roles as they are edited."""
    names, roles = columns.ref(_NAMES), columns.ref(_VALUES)
    outputs, inputs = ("+".join(f'COUNTIF({roles},"{role}")' for role in its) for its in (OUTPUT_ROLES, _INPUT_ROLES))
    position = "+".join(f'IFERROR(MATCH("{role}",{roles},0),0)' for role in OUTPUT_ROLES)
    what = f'IF({outputs}=1,INDEX({names},{position}),({outputs})&" outputs")'
    start, middle, end = _READY
    formula = f'IF({outputs}=0,"{_NO_OUTPUT}","{start}"&{what}&"{middle}"&({inputs})&" of the columns{end}")'
    now = [name for name, role in setup.roles.items() if role in OUTPUT_ROLES]
    count = sum(role in _INPUT_ROLES for role in setup.roles.values())
    shown = f"{start}{now[0] if len(now) == 1 else f'{len(now)} outputs'}{middle}{count} of the columns{end}"
    return Text(Formula(formula, shown if now else _NO_OUTPUT) if setup.roles else _NO_COLUMNS, "lead")


def _columns_table(setup: Setup, remarks: Mapping[str, str]) -> Table:
    def inputs(heading: str, kind: Kind, values: Sequence[Any], width: float) -> Column:
        formulas = (setup.movable_formula(name, heading) for name in setup.roles)
        return Column(heading, list(map(partial(_input_cell, kind), values, formulas)), GENERAL, "input", width)

    meanings = [_MEANINGS[role] if role else "" for role in setup.roles.values()]
    columns = [
        Column("", meanings, style="label", width=_LABEL_WIDTH),
        Column(COLUMN_HEADINGS[0], list(setup.roles), style="label"),
        inputs(COLUMN_HEADINGS[1], Choice(*ROLES), list(setup.roles.values()), _VALUE_WIDTH),
        Column("What it holds", [remarks.get(name) for name in setup.roles], style="aside", width=_HELP_WIDTH),
    ]
    for key, headings in PER_COLUMN.items():
        kind = DECLARED[key].kind
        assert isinstance(kind, PerColumn)
        rows = [setup.values.get(key, {}).get(name, [None] * len(kind.parts)) for name in setup.roles]
        for at, (heading, part) in enumerate(zip(COLUMN_HEADINGS[headings], kind.parts.values(), strict=True)):
            columns.append(inputs(heading, part, [row[at] for row in rows], 22 if part.options else 15))
    columns.append(inputs(DIRECTION, Choice(*DIRECTIONS), list(map(setup.directions.get, setup.roles)), 13))
    table = Table(columns)
    roles, texts = (",".join(f'"{text}"' for text in its) for its in (_MEANINGS, _MEANINGS.values()))
    columns[0].formula = f'IFERROR(CHOOSE(MATCH({table.same_row(_VALUES)},{{{roles}}},0),{texts}),"")'
    return table


def _settings_tables(groups: Mapping[str, Sequence[str]], setup: Setup, places: _Places) -> dict[str, Table]:
    """A table for each group of settings, which are added to `places`."""
    name, value, preset, explanation = SETTING_HEADINGS
    tables = {}
    for title, keys in groups.items():
        cells = [
            _input_cell(DECLARED[key].kind, setup.values.get(key, filled_in(key)), setup.movable_formula(key, value))
            for key in keys
        ]
        columns = [
            Column("", [DECLARED[key].label for key in keys], style="label", width=_LABEL_WIDTH),
            Column(name, keys, style="aside", width=_NAME_WIDTH),
            Column(value, cells, GENERAL, "input", _VALUE_WIDTH),
            Column(explanation, [DECLARED[key].help for key in keys], style="aside", width=_HELP_WIDTH),
            Column(
                preset, [_default_cell(key, setup.values, places) for key in keys], GENERAL, "aside", 1, align="indent"
            ),
        ]
        tables[title] = Table(columns)
        places |= {key: (tables[title], row) for row, key in enumerate(keys)}
    return tables


def _input_cell(kind: Kind, value: Any, formula: Formula | None) -> Cell:
    """The user's formula stays for as long as it gives the value."""
    with suppress(ValueError):
        if formula and value == (None if formula.value == "" else kind.parse(formula.value)):
            return Cell(formula, GENERAL, "input", _check(kind))
    # The text format keeps Excel from reading 70/30 as a date, 8,4 as a number or an expression as its own formula.
    number_format = GENERAL if isinstance(kind, Number | Choice) else "@"
    return Cell(None if value is None else kind.show(value), number_format, "input", _check(kind))


def _check(kind: Kind) -> Options | None:
    message = {"error_title": "xlnn", "error_message": f"Give {kind.expects}."[:255]}
    if kind.options:
        return {"validate": "list", "source": list(kind.options), "show_error": isinstance(kind, Choice), **message}
    if isinstance(kind, Number) and not kind.words:
        low, high = (math.copysign(1e300, end) if math.isinf(end) else end for end in (kind.low, kind.high))
        span = {"criteria": "between", "minimum": low, "maximum": 100 * high if isinstance(kind, Share) else high}
        return {"validate": "integer" if kind.whole else "decimal", **span, **message}
    return None


def _literal(key: str, value: Any) -> str:
    shown = "" if value is None else DECLARED[key].kind.show(value)
    return f'"{shown}"' if isinstance(shown, str) else repr(shown)


def _default_cell(key: str, values: Mapping[str, Any], places: _Places) -> Plain | Formula:
    declared = DECLARED[key]
    now = default(key, values.get("method", DECLARED["method"].default))
    shown = None if now is None else declared.kind.show(now)
    if not declared.by_method:
        return shown
    table, row = places["method"]
    formula = _literal(key, declared.default)
    for method, value in declared.by_method.items():
        formula = f'IF({table.ref(_VALUES, row)}="{method}",{_literal(key, value)},{formula})'
    return Formula(formula, "" if shown is None else shown)


def _idle(key: str, places: _Places, columns: Table) -> str:
    """The formula that is true while the setting has no effect: `settings.unmet`, for Excel."""

    def fails(need: When) -> str:
        if need.setting == "partition_column":
            return f'COUNTIF({columns.ref(_VALUES)},"partition")>0'
        table, row = places[need.setting]
        preset = f'{table.ref(_VALUES, row)}=""'
        if DECLARED[need.setting].needs:
            preset = f"OR({preset},{_idle(need.setting, places, columns)})"
        value = f"IF({preset},{table.ref(_DEFAULTS, row)},{table.ref(_VALUES, row)})"
        among = f"OR({','.join(f'{value}={_literal(need.setting, item)}' for item in need.values)})"
        return among if need.unless else f"NOT({among})"

    return f"OR({','.join(map(fails, DECLARED[key].needs))})"


def _hints_table(setup: Setup) -> Table:
    names = [reference(name) for name, role in setup.roles.items() if role in (*_INPUT_ROLES, *OUTPUT_ROLES)]
    lines = ["   ".join(names[at : at + 7]) for at in range(0, len(names), 7)]
    return Table([Column("", [*HINTS, "The names that it can use:", *lines], style="help", width=1)], headings=False)
