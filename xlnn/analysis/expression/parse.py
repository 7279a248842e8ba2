"""Reads an expression: which columns it takes by row or whole, and which of its parts are the same in every row."""

import re
from collections.abc import Mapping, Sequence
from itertools import compress
from operator import not_
from typing import NamedTuple

from pyopenvba.formula import _parse as syntax
from pyopenvba.formula._calc.catalog import is_excel_function
from pyopenvba.formula._calc.registry import FUNCTIONS, Kind
from pyopenvba.formula._prefixes import bound, in_file

from xlnn import limits
from xlnn.address import Area
from xlnn.analysis.expression.parsed import Expression, Place, Template, reference
from xlnn.analysis.expression.spelling import refusal, spell

_CHOOSERS = {"IF", "IFS", "IFERROR", "IFNA", "CHOOSE", "SWITCH"}
"""Each works item by item on all its arguments, as an operator does."""
_MAY_GIVE_SEVERAL = {
    "BYCOL", "BYROW", "CHOOSECOLS", "CHOOSEROWS", "DROP", "EXPAND", "FILTER", "FREQUENCY", "GROWTH", "HSTACK",
    "INDEX", "INDIRECT", "LAMBDA", "LET", "LINEST", "LOGEST", "MAKEARRAY", "MAP", "MINVERSE", "MMULT", "MODE.MULT",
    "MUNIT", "OFFSET", "RANDARRAY", "REDUCE", "REGEXEXTRACT", "ROW", "COLUMN", "SCAN", "SEQUENCE", "SORT", "SORTBY",
    "TAKE", "TEXTSPLIT", "TOCOL", "TOROW", "TRANSPOSE", "TREND", "TRIMRANGE", "UNIQUE", "VSTACK", "WRAPCOLS",
    "WRAPROWS", "XLOOKUP",
}  # fmt: skip
_FIRST_TOTAL_ROW = 9
_LONGEST_ADDRESS = len("$XFD$1048576:$XFD$1048576")
_MOST_NESTED = 64
_LONGEST_TEXT = 255
_LONGEST_SHEET_NAME = 31


def parse_expression(text: str, headings: Sequence[str], aliases: Mapping[str, int]) -> Expression:
    """`headings` are the columns in their order on the sheet. What Excel would not accept raises a Problem."""
    if len(text) > limits.FORMULA_CHARACTERS:
        raise refusal(f"has more than {limits.FORMULA_CHARACTERS:,} characters. Shorten it.")
    reader = _Reader(spell(text, headings, aliases), {name.casefold(): name for name in [*headings, *aliases]})
    row, totals = reader.templates()
    if any(len(part.fill(lambda _: "$" * _LONGEST_ADDRESS)) >= limits.FORMULA_CHARACTERS for part in (row, *totals)):
        raise refusal("is longer than a formula can be, once its columns are addresses. Shorten it.")
    return Expression(
        text.strip().removeprefix("="),
        tuple(headings),
        row,
        totals,
        frozenset(reader.functions),
        frozenset(reader.functions - FUNCTIONS.keys()),
        frozenset(reader.sheets),
        frozenset(reader.names),
        reader.quadratic,
    )


class _Shape(NamedTuple):
    several: bool = False
    """It may give more than one value."""
    varies: bool = False
    """It may differ from row to row, or lean on a name that only its surroundings give."""
    whole: bool = False
    """It reads a whole column."""
    array: bool = False
    """It works through several values item by item, as only an array formula does."""


def _joined(shapes: Sequence[_Shape]) -> _Shape:
    return _Shape(*map(any, zip(*shapes, strict=True)))


class _Reader:
    def __init__(self, formula: str, columns: Mapping[str, str]) -> None:
        self.formula, self.columns = formula, columns
        self.tokens = syntax.tokenize(formula)[:-1]
        self.functions: set[str] = set()
        self.sheets: set[str] = set()
        self.names: set[str] = set()
        self.quadratic = False
        self._bound = bound(formula)
        self._ends = self._closing_brackets()
        self._tree, self._starts = syntax.parse_placed(formula)
        self._by_row: set[int] = set()
        """Where a whole column stands in a place for one value, and so means this row's, as in an Excel table."""
        self._totals: dict[int, bool] = {}
        """Where a total starts, and whether it is an array formula."""

    def templates(self) -> tuple[Template, tuple[Template, ...]]:
        array = self._visit(self._tree, single=True).array
        totals: dict[Template, int] = {}
        pieces, end = [], 0
        for token in self.tokens:
            if token.at < end:
                continue
            if token.at in self._totals:
                end = self._ends[token.at + len(token.text)]
                total = _template(self.formula[token.at : end], self._totals[token.at])
                pieces.append(f"$A${_FIRST_TOTAL_ROW + 1 + totals.setdefault(total, len(totals))}")
            else:
                pieces.append(token.text.partition("$2")[0] + "$1" if token.at in self._by_row else token.text)
        return _template("".join(pieces), array), tuple(totals)

    def _closing_brackets(self) -> dict[int, int]:
        ends, opened = {}, []
        for token in self.tokens:
            if token.kind == "open":
                opened.append(token.at)
            elif token.kind == "close":
                ends[opened.pop()] = token.at + 1
            if len(opened) > _MOST_NESTED:
                raise refusal(f"has brackets more than {_MOST_NESTED} deep. Simplify it.")
        return ends

    def _visit(self, node: syntax.Node, single: bool) -> _Shape:
        """`single` is whether one value is wanted here."""
        match node:
            case syntax.Literal(value=str(text)) if len(text) > _LONGEST_TEXT:
                raise refusal(f"has a text of more than {_LONGEST_TEXT} characters. Join shorter ones with &.")
            case syntax.Reference():
                return self._reference(node, single)
            case syntax.NameNode():
                return self._name(node)
            case syntax.Call():
                return self._call(node, single)
            case syntax.Invoke():
                if not (isinstance(node.target, syntax.Call) and node.target.name == "LAMBDA"):
                    raise refusal("has nothing between ) and (. Put an operator there, such as *.")
                self._starts[id(node.target)] = self._starts[id(node)]
                shapes = [self._visit(part, single=False) for part in (node.target, *node.args)]
                return _joined(shapes)._replace(several=True, array=True)
            case syntax.ArrayLiteral():
                return _constants(node)
            case syntax.Unary() | syntax.Binary():
                return self._operation(node, single)
        return _Shape()

    def _operation(self, node: syntax.Node, single: bool) -> _Shape:
        # A long sum is a deep tree, so it is taken apart without recursion.
        waiting, shapes = [node], []
        while waiting:
            match waiting.pop():
                case syntax.Binary(op="," | " " | ":") | syntax.Unary(op="@" | "#"):
                    raise refusal("joins ranges in a way that it cannot use. Give each to a function on its own.")
                case syntax.Binary(left=left, right=right):
                    waiting += [left, right]
                case syntax.Unary(operand=operand):
                    waiting.append(operand)
                case operand:
                    shapes.append(self._visit(operand, single))
        shape = _joined(shapes)
        return shape._replace(array=shape.array or (shape.several and not single))

    def _reference(self, node: syntax.Reference, single: bool) -> _Shape:
        if node.sheet:
            self._note_sheet(node.sheet)
            return _Shape(several=":" in node.text, array=single and ":" in node.text)
        place = _place(node.text)
        if place.kind == "all" and single and place.first == place.last:
            self._by_row.add(self._starts[id(node)])
            return _Shape(varies=True)
        several = place.kind == "all" or place.first != place.last
        return _Shape(several, varies=place.kind == "row", whole=place.kind == "all", array=several and single)

    def _note_sheet(self, sheet: str) -> None:
        if re.search(r"[\[\]:\\/?*]", sheet) or len(sheet) > _LONGEST_SHEET_NAME:
            raise refusal(f"refers to {sheet}, which is not one sheet of this workbook. Copy those cells into it.")
        self.sheets.add(sheet)

    def _name(self, node: syntax.NameNode) -> _Shape:
        if self._starts[id(node)] in self._bound:
            return _Shape(several=True, varies=True)
        if column := self.columns.get(node.name.casefold()):
            raise refusal(f"has {node.name} on its own. For that column, write {reference(column)}.")
        _check_name(node.name)
        if node.sheet:
            self._note_sheet(node.sheet)
        else:
            self.names.add(node.name)
        return _Shape(several=True)

    def _call(self, node: syntax.Call, single: bool) -> _Shape:
        start, name = self._starts[id(node)], node.name.upper()
        if not self.formula.startswith(node.name + "(", start):
            raise refusal(f"has a sheet's name before the function {node.name}. Take it out.")
        if start not in self._bound:
            self.functions.add(name if is_excel_function(name) else _check_name(node.name))
        known = None if start in self._bound else FUNCTIONS.get(name)
        by_item = [
            name in _CHOOSERS or (known is not None and known.kind(at) is Kind.VALUE) for at in range(len(node.args))
        ]
        shapes = [self._visit(part, single and one) for part, one in zip(node.args, by_item, strict=True)]
        lifted = any(shape.several for shape in compress(shapes, by_item))
        self.quadratic |= lifted and any(
            shape.several and shape.whole for shape in compress(shapes, map(not_, by_item))
        )
        several = lifted or known is None or name in _MAY_GIVE_SEVERAL
        joined = _joined([_Shape(varies=known is None or name in syntax.VOLATILE), *shapes])
        array = (
            joined.array or (lifted and not single) or (joined.several and name in ("LET", "LAMBDA") and joined.whole)
        )
        if joined.whole and not joined.varies and not several:
            self._totals[start] = True
            return _Shape(whole=True)
        return joined._replace(several=several, array=array or (several and not single and joined.whole))


def _check_name(name: str) -> str:
    """Excel keeps names that start with _xl for itself, and takes no name that could be a cell's address."""
    like_a_cell = Area.parse(name) or re.fullmatch(r"(?i)R|C|RC|(R|C|RC)\d+([C_].*)?", name)
    if like_a_cell or not re.fullmatch(r"(?i)(?!_xl)[^\W\d][\w.]{0,254}", name):
        raise refusal(f"has {name}, which can be neither a function nor a defined name. Write a column as [@Name].")
    return name


def _constants(array: syntax.ArrayLiteral) -> _Shape:
    def constant(item: syntax.Node) -> bool:
        signed = isinstance(item, syntax.Unary) and item.op == "-" and isinstance(item.operand, syntax.Literal)
        return type(item.operand.value) is float if signed else isinstance(item, syntax.Literal)

    if len({len(row) for row in array.rows}) > 1 or not all(constant(item) for row in array.rows for item in row):
        raise refusal("has a list in { } that Excel does not accept. Give only numbers or text, in rows of one length.")
    return _Shape(several=True)


def _place(address: str) -> Place:
    area = Area.parse(address)
    assert area is not None
    if area.top >= _FIRST_TOTAL_ROW:
        return Place("total", area.top - _FIRST_TOTAL_ROW, area.top - _FIRST_TOTAL_ROW)
    return Place("all" if area.top else "row", area.left, area.right)


def _template(formula: str, array: bool) -> Template:
    tokens = syntax.tokenize(in_file(formula))[:-1]
    ours = (token.kind == "ref" and not syntax.split_sheet(token.text)[0] for token in tokens)
    return Template(
        tuple(_place(token.text) if own else token.text for token, own in zip(tokens, ours, strict=True)), array
    )
