"""The calculator's input cells, and the formulas that read them as xlnn.data reads a cell, or else refuse them."""

import math
import re
from collections.abc import Iterable, Sequence
from string import digits
from typing import NamedTuple

from xlnn import limits
from xlnn.data.coding import Coding, Input
from xlnn.export.equation import DATE_SHIFT, array_constant, in_full, rounded
from xlnn.export.new_levels import UNCOMPARED, WIDE_DIGITS, doubts_digits, has_loose_accents
from xlnn.export.reading import (
    DASHES,
    ERROR_WORDS,
    GAP_WORDS,
    averages_unknown,
    in_any_case,
    level_values,
    takes_gap_words,
)
from xlnn.reading.cells import Holds, glance
from xlnn.reading.dates import date_text
from xlnn.reading.labels import counted
from xlnn.report.render.blocks import Cell, Column, Formula, Options, Plain, Table
from xlnn.report.render.looks import GENERAL, date_format

WIDTH = 21
"""Of the calculator's columns from B on, which are alike for the sake of the heat map. A chart covers two."""
WIDEST_LABEL = 44
VALUE_HEADINGS = ("Gap", "Value", "Refused", "As read", "As text", "As a number")
_SPACES = re.compile("[ \t\n\r\xa0]+")
_PLAIN = re.compile(r"0|-?([1-9]\d*|(0|[1-9]\d*)\.\d*[1-9])")


class Cells(NamedTuple):
    """The refs of an input's cell, and of its cells under VALUE_HEADINGS."""

    typed: str
    gap: str
    filled: str
    refused: str
    read: str
    text: str
    number: str


class Entry(NamedTuple):
    """One input: its cell, what is said beside it, and its cells under VALUE_HEADINGS."""

    cell: Cell
    trained: str
    note: Formula
    values: list[Formula]


def level_table(inputs: Sequence[Input]) -> Table:
    """A row for each level, input after input. A code is the level's number plus 1, so that 0 is no level."""
    rows: list[list[Plain | Formula]] = []
    for item in inputs:
        for level, number, any_case, values in zip(
            item.levels, item.numbers, in_any_case(item), level_values(item), strict=True
        ):
            value, as_text = ("none" if value is None else value for value in values)
            held: Plain | Formula = value
            if isinstance(value, float) and glance(level) == Holds.DATE:
                held = Formula(f"{in_full(value)}-{DATE_SHIFT}", value)
            code = int(number) + 1
            rows.append([level, _SPACES.sub(" ", level), code, code if any_case else 0, held, as_text])
    headings = ("Level", "Single-spaced", "Code", "Code in any case", "Value", "Value as text")
    return Table([Column(heading, [row[at] for row in rows], GENERAL) for at, heading in enumerate(headings)], "Levels")


def number_entry(coding: Coding, item: Input, value: float, cells: Cells) -> Entry:
    typed, gap, filled, refused, read, text, number = cells
    missing = math.isnan(value)
    # In an Excel of another language, the drop-down's TRUE is text.
    amount = f'IF(ISLOGICAL({typed}),{typed}+0,IF({text}="true",1,IF({text}="false",0,{number})))'
    if item.kind == "date":
        day = f"DATE(LEFT({text},4),MID({text},6,2),RIGHT({text},2))"
        spelled = f'YEAR({day})&"-"&RIGHT(100+MONTH({day}),2)&"-"&RIGHT(100+DAY({day}),2)'
        amount = f'IFERROR(N(IF(ISNUMBER({number}),{number},IF({spelled}={text},{day},""))+{DATE_SHIFT}),"")'
    if coding.dash == "zero":
        amount = f"IF(OR({text}={array_constant(DASHES)}),0,{amount})"
    outside, is_outside = f"{filled}<{in_full(item.low)}", value < item.low
    # A new row's time is expected to be later than the training rows'.
    if item.role != "time":
        outside, is_outside = f"OR({outside},{filled}>{in_full(item.high)})", is_outside or value > item.high
    notes = [
        (f"{gap}=1", missing, "Empty: the training median is used" if coding.fills_gaps else "Give a value"),
        (f"{refused}=1", False, "Give a date" if item.kind == "date" else "Give a number"),
        (outside, is_outside, "Outside the training range"),
    ]
    words = [*GAP_WORDS, *(DASHES if coding.dash == "missing" else ())]
    shown: Plain = "" if missing else value
    values = [
        Formula(f"IF(OR({_is_gap_word(text, words)},{_is_gap_code(item, cells)}),1,0)", int(missing)),
        Formula(f"IF(ISNUMBER({read}),{read},{in_full(item.fill)})", item.fill if missing else value),
        _refusal(coding, gap, f"IF(ISNUMBER({read}),IF(ABS({read})>{in_full(limits.NUMBER)},1,0),1)", missing),
        Formula(f'IF({gap}=1,"",{amount})', shown),
    ]
    if item.kind == "boolean":
        check: Options = {"validate": "list", "source": ["TRUE", "FALSE"]}
        cell = Cell(None if missing else bool(value) if value in (0, 1) else value, GENERAL, "input", check)
        return Entry(cell, "TRUE or FALSE", note(notes), [*values, *_text_and_number(cells, cell)])
    wanted = "a date" if item.kind == "date" else "a number"
    bounds = {"criteria": "between", "minimum": -limits.NUMBER, "maximum": limits.NUMBER}
    check = {"validate": "decimal", **bounds, "error_message": f"Give {wanted}, or leave the cell empty."}
    written = date_text if item.kind == "date" else rounded
    cell = Cell(None if missing else value, date_format(item.low) if item.kind == "date" else GENERAL, "input", check)
    trained = f"{written(item.low)} to {written(item.high)}"
    return Entry(cell, trained, note(notes), [*values, *_text_and_number(cells, cell)])


def category_entry(coding: Coding, item: Input, value: float, cells: Cells, columns: Sequence[str]) -> Entry:
    """`columns` are the input's rows in each column of the table of levels. As read, a level is its code."""
    _, gap, filled, refused, read, text, number = cells
    missing = math.isnan(value)
    its_number = 0 if missing else int(item.numbers[int(value)])
    is_gap_word = _is_gap_word(text, GAP_WORDS if takes_gap_words(item) else [])
    unknown = f"{read}=0"
    if averages_unknown(coding, item) and not has_loose_accents(item):
        doubtful = UNCOMPARED + digits + WIDE_DIGITS if doubts_digits(item) else UNCOMPARED
        unknown = f'AND({unknown},{number}="",SUMPRODUCT(--ISNUMBER(FIND({array_constant(list(doubtful))},{text})))>0)'
    notes = [
        (f"{gap}=1", missing, "Empty: scored as a gap" if coding.fills_gaps else "Choose a level"),
        (f"{refused}=1", False, "Choose a level from the list"),
        (f"{filled}=0", its_number == 0, "Not in training: scored as the average level"),
    ]
    if item.role == "group":
        notes.insert(2, (f"{read}=0", False, "A new group: scored as the average level"))
    values = [
        Formula(f"IF(OR(AND({read}=0,{is_gap_word}),{_is_gap_code(item, cells)}),1,0)", int(missing)),
        Formula(f"IF({gap}=1,{in_full(item.fill)},MAX(0,{read}-1))", item.fill if missing else its_number),
        _refusal(coding, gap, f"IF({unknown},1,0)", missing),
        Formula(_code(cells, columns) if item.levels else "0", 0 if missing else its_number + 1),
    ]
    check = {"validate": "list", "source": f"={columns[0]}", "show_error": not averages_unknown(coding, item)}
    # In a cell formatted as text, a chosen 007 or =1+1 stays as it is.
    cell = Cell(None if missing else item.levels[int(value)], "@", "input", check if item.levels else None)
    trained = counted(sum(number > 0 for number in item.numbers), "level")
    return Entry(cell, trained, note(notes), [*values, *_text_and_number(cells, cell)])


def note(cases: Sequence[tuple[str, bool, str]]) -> Formula:
    """The words of the first case whose condition holds. Each case says whether it holds for the example."""
    text = "".join(f'IF({condition},"{words}",' for condition, _, words in cases) + '""' + ")" * len(cases)
    return Formula(text, next((words for _, holds, words in cases if holds), ""))


def _text_and_number(cells: Cells, example: Cell) -> list[Formula]:
    """The cell's text with single spaces, if it has text, and its number.

    Text counts as a number only if it is spelled as Excel writes that number. Excel would also read 3-4, as a date.
    """
    typed, spaced = cells.typed, cells.typed
    for character in ("_xlfn.UNICHAR(160)", "CHAR(9)", "CHAR(10)", "CHAR(13)"):
        spaced = f'SUBSTITUTE({spaced},{character}," ")'
    truth = f'IF({typed},"TRUE","FALSE")'
    text = f'IF(ISERROR({typed}),"#N/A",IF(ISLOGICAL({typed}),{truth},IF(ISNUMBER({typed}),"a number",TRIM({spaced}))))'
    numeral = f'_xlfn.NUMBERVALUE({cells.text},".",",")'
    from_text = f'IFERROR(IF(SUBSTITUTE({numeral}&"",",",".")={cells.text},{numeral},""),"")'
    number = f'IF(ISLOGICAL({typed}),"",IF(ISNUMBER({typed}),N({typed}),{from_text}))'
    match example.value:
        case bool(flag):
            shown: tuple[Plain, Plain] = str(flag).upper(), ""
        case float(amount):
            shown = "a number", amount
        case str(level):
            plain = _PLAIN.fullmatch(level) and len(level) <= 15
            shown = _SPACES.sub(" ", level), float(level) if plain else ""
        case _:
            shown = "", ""
    return [Formula(text, shown[0]), Formula(number, shown[1])]


def _code(cells: Cells, columns: Sequence[str]) -> str:
    """The code of the cell's level, or 0. MATCH would take * and ? for wildcards."""
    levels, single_spaced, codes, in_any_case, values, as_text = columns
    typed, text = cells.typed, cells.text
    # A cell that holds the level, and equals it but for spaces, has further spaces only around it.
    trimmed = f"EXACT({single_spaced},{text})*ISNUMBER(FIND({levels},{typed}))"
    lowered = f"EXACT(LOWER({single_spaced}),LOWER({text}))*ISNUMBER(FIND(LOWER({levels}),LOWER({typed})))"
    spelled = f"SUMPRODUCT(MAX((EXACT({levels},{typed})+{trimmed}>0)*{codes}))"
    alike = f"SUMPRODUCT(MAX((EXACT(LOWER({levels}),LOWER({typed}))+{lowered}>0)*{in_any_case}))"
    by_value, by_numeral = (f"SUMPRODUCT(MAX(({its}={cells.number})*{codes}))" for its in (values, as_text))
    by_truth = f"SUMPRODUCT(MAX((UPPER({levels})={text})*{codes}))"
    by_text = f"IF({spelled}>0,{spelled},IF({alike}>0,{alike},{by_numeral}))"
    return f"IFERROR(IF(ISLOGICAL({typed}),{by_truth},IF(ISNUMBER({typed}),{by_value},{by_text})),0)"


def _is_gap_word(text: str, words: Iterable[str]) -> str:
    return f"OR(LOWER({text})={array_constant(['', *ERROR_WORDS, *words])})"


def _is_gap_code(item: Input, cells: Cells) -> str:
    words = [_SPACES.sub(" ", code) for code in item.gap_codes if isinstance(code, str)]
    numbers = [in_full(code) for code in item.gap_codes if not isinstance(code, str)]
    tests = [f"{cells.number}={number}" for number in numbers]
    if words:
        tests.append(f"LOWER({cells.text})={array_constant(words)}")
    return f"OR({','.join(tests)})" if tests else "FALSE"


def _refusal(coding: Coding, gap: str, otherwise: str, missing: bool) -> Formula:
    return Formula(f"IF({gap}=1,{int(not coding.fills_gaps)},{otherwise})", int(missing and not coding.fills_gaps))
