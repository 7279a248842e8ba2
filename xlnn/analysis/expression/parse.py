"""Reads an expression: which columns it takes by row or whole, and which of its parts are the same in every row."""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from xlnn import limits
from xlnn.address import Area
from xlnn.analysis.expression.cells import ERRORS, UNSURE, Cells, Value
from xlnn.analysis.expression.functions import BY_ITEM, COMPARISONS, FUNCTIONS, SUMMARIES
from xlnn.analysis.expression.parsed import Call, Expression, Place, Template
from xlnn.analysis.expression.spelling import Token, check_not_a_column, not_a_formula, refusal, spell

Piece = TypeVar("Piece")

_PRECEDENCE = dict.fromkeys(COMPARISONS, 1) | {"&": 2, "+": 3, "-": 3, "*": 4, "/": 4, "^": 5}
_SUMMARIES: dict[str, Container[int]] = {
    **dict.fromkeys([*SUMMARIES, "COUNT", "COUNTA", "VAR", "VAR.S", "VAR.P", "SKEW", "MODE", "CORREL", "SLOPE"], ()),
    **dict.fromkeys(["PERCENTILE", "PERCENTILE.INC", "QUARTILE", "QUARTILE.INC", "LARGE", "SMALL"], (1,)),
    **dict.fromkeys(["COUNTIF", "SUMIF", "AVERAGEIF"], (1,)),
    **dict.fromkeys(["SUMIFS", "AVERAGEIFS", "MINIFS", "MAXIFS"], range(2, 255, 2)),
    "COUNTIFS": range(1, 255, 2),
    **dict.fromkeys(["RANK", "RANK.EQ", "MATCH", "VLOOKUP", "HLOOKUP"], (0, 2, 3)),
}
"""Functions that make one value of ranges, computed or not, with the positions of the arguments that are no ranges."""
_ARRAY_BUILDERS = {"SEQUENCE", "RANDARRAY", "MAKEARRAY", "MUNIT", "TEXTSPLIT", "INDIRECT"}
_LONGEST_ADDRESS = len("$XFD$1048576:$XFD$1048576")
_MOST_REPEATED_STEPS = 200
_UNKNOWN = (Cells.of(UNSURE),)
_ONE, _PERHAPS_SEVERAL, _SEVERAL = range(3)


@dataclass(frozen=True)
class _Term(Template):
    size: int = _ONE
    varies: bool = False
    """Whether it may differ from row to row, even if all its "either" places turn out to be whole columns."""

    def reads(self, kind: str) -> bool:
        return any(isinstance(part, Place) and part.kind == kind for part in self.parts)

    def settled(self, kind: Literal["row", "all"]) -> "_Term":
        def settle(piece: Piece) -> Piece | Place:
            return piece._replace(kind=kind) if isinstance(piece, Place) and piece.kind == "either" else piece

        return replace(self, parts=tuple(map(settle, self.parts)), steps=tuple(map(settle, self.steps)))

    def as_range(self) -> "_Term":
        """Excel works through a range item by item only in an array formula."""
        size = _SEVERAL if self.reads("either") else self.size
        return replace(self.settled("all"), size=size, array=self.array or (size != _ONE and len(self.parts) > 1))


def parse_expression(text: str, headings: Sequence[str], aliases: Mapping[str, int]) -> Expression:
    """`headings` are the columns in their order on the sheet. What Excel would not accept raises a Problem."""
    if len(text) > limits.FORMULA_CHARACTERS:
        raise refusal(f"has more than {limits.FORMULA_CHARACTERS:,} characters. Shorten it.")
    text = text.strip().removeprefix("=")
    columns = {**aliases, **{heading: at for at, heading in reversed(list(enumerate(headings)))}}
    tokens = spell(text, columns)
    parser = _Parser(tokens, columns)
    row = parser.operation().settled("row")
    parser.expect("the end")
    if row.size == _SEVERAL:
        raise refusal("gives several values for one row. Use [@Name] for the row's own value, or sum them up.")
    totals = tuple(parser.totals.values())
    if any(len(part.fill(lambda _: "$" * _LONGEST_ADDRESS)) >= limits.FORMULA_CHARACTERS for part in (row, *totals)):
        raise refusal("is longer than a formula can be, once its columns are addresses. Shorten it.")
    read = {at for *_, place in tokens if place for at in range(place.first, place.last + 1)}
    return Expression(text, tuple(headings), read, row, totals, parser.uncomputed, parser.sheets, parser.names)


def _called(function: str, *pieces: str | _Term) -> _Term:
    terms = [piece for piece in pieces if isinstance(piece, _Term)]
    return _Term(
        tuple(part for piece in pieces for part in (piece.parts if isinstance(piece, _Term) else [piece])),
        (*(step for term in terms for step in term.steps), Call(function, len(terms))),
        any(term.array for term in terms),
        max((term.size for term in terms), default=_ONE),
        any(term.varies for term in terms),
    )


def _constant(token: Token) -> Value:
    if token.kind == "text":
        return token.text[1:-1].replace('""', '"')
    return float(token.text) if token.kind == "number" else {"TRUE": True, "FALSE": False}.get(token.text)


class _Parser:
    def __init__(self, tokens: Sequence[Token], columns: Mapping[str, int]) -> None:
        self.waiting, self.columns = [Token("sign", "the end"), *reversed(tokens)], columns
        self.totals: dict[tuple[str | Place, ...], Template] = {}
        self.bound: dict[str, _Term] = {}
        self.uncomputed: set[str] = set()
        self.sheets: set[str] = set()
        self.names: set[str] = set()

    def take(self, *signs: str) -> str:
        return self.waiting.pop().text if self.waiting[-1].text in signs else ""

    def expect(self, sign: str) -> None:
        if not self.take(sign):
            raise not_a_formula()

    def operation(self, above: int = 0) -> _Term:
        left = self.signed()
        while _PRECEDENCE.get(sign := self.waiting[-1].text, 0) > above:
            left = _called(sign, left, self.take(sign), self.operation(_PRECEDENCE[sign]))
        return left

    def signed(self) -> _Term:
        """In Excel a sign binds tighter than ^, so -2^2 is 4."""
        signs = list(iter(lambda: self.take("+", "-"), ""))
        term = self.operand()
        for sign in reversed(signs):
            term = _called("negate", sign, term) if sign == "-" else term
        while self.take("%"):
            term = _called("%", term, "%")
        if self.take("("):
            raise refusal("has nothing between ) and (. Put an operator there, such as *.")
        return term

    def operand(self) -> _Term:
        if self.take("("):
            term = self.operation()
            self.expect(")")
            return replace(term, parts=("(", *term.parts, ")"))
        if self.take("{"):
            return self.constants()
        kind, text, place = token = self.waiting.pop()
        if place:
            return _Term((place,), (place,), False, _SEVERAL if place.first < place.last else _ONE, place.kind == "row")
        if kind == "function":
            return self.call(text)
        if kind == "error":
            return _Term((text,), (Cells.of(ERRORS[text]),))
        if (value := _constant(token)) is not None:
            return _Term((text,), (Cells.read([value]),))
        if kind == "sign" or (kind == "name" and Area.parse(text)):
            raise not_a_formula()
        return self.own(text)

    def own(self, text: str) -> _Term:
        """A name that LET or LAMBDA binds, a defined name, or cells of another sheet."""
        term = _Term((text,), _UNKNOWN, size=_PERHAPS_SEVERAL)
        sheet, _, cells = text.rpartition("!")
        if text.startswith("_xlpm."):
            return replace(self.bound.get(text.casefold(), term), parts=(text,), varies=True)
        if not sheet:
            check_not_a_column(text, self.columns)
            self.names.add(text)
            return term
        sheet = re.sub("^'|'$", "", sheet).replace("''", "'")
        if re.search(r"[\[\]:\\/?*]|.{32}", sheet):
            raise refusal(f"refers to {sheet}, which is not one sheet of this workbook. Copy those cells into it.")
        self.sheets.add(sheet)
        return replace(term, size=_SEVERAL) if ":" in cells else term

    def constants(self) -> _Term:
        rows: list[list[Value]] = [[]]
        text = "{"
        while not text.endswith("}"):
            sign, token = self.take("-"), self.waiting.pop()
            rows[-1].append(_constant(token._replace(text=sign + token.text)))
            end = self.take(",", ";", "}") if self.waiting else ""
            uneven = end != "," and len(rows[-1]) != len(rows[0])
            if not end or uneven or rows[-1][-1] is None or (sign and token.kind != "number"):
                raise refusal("has a list in { } that Excel refuses. Give only numbers or text, in rows of one length.")
            if end == ";":
                rows.append([])
            text += sign + token.text + end
        cells = Cells.read([value for row in rows for value in row], (1, len(rows), len(rows[0])))
        return _Term((text,), (cells._replace(in_range=True),), size=_SEVERAL)

    def arguments(self, name: str) -> list[_Term]:
        outer, terms = dict(self.bound), list[_Term]()
        self.expect("(")
        while not self.take(")"):
            if terms:
                self.expect(",")
            term = _Term((), _UNKNOWN) if self.waiting[-1].text in (",", ")") else self.operation()
            terms.append(term if name in BY_ITEM or len(terms) in _SUMMARIES.get(name, ()) else term.as_range())
            if name == "LET" and len(terms) % 2 == 0:
                # Its steps are repeated wherever the name stands, so names built of names could grow without end.
                steps = terms[-1].steps if len(term.steps) <= _MOST_REPEATED_STEPS else _UNKNOWN
                self.bound[str(terms[-2].parts[0]).casefold()] = replace(terms[-1], steps=steps)
        self.bound = outer
        return terms

    def call(self, spelled: str) -> _Term:
        name = re.sub(r"^(_xl\w+\.)+", "", spelled)
        terms = self.arguments(name)
        term = _called(name, spelled, "(", *[piece for term in terms for piece in (",", term)][1:], ")")
        if name == "LET":
            return replace(term, steps=terms[-1].steps, size=terms[-1].size)
        if name not in FUNCTIONS:
            self.uncomputed.add(name)
        if name == "LAMBDA" and self.waiting[-1].text == "(":
            given = [piece for term in self.arguments(name) for piece in (",", term)][1:]
            term = _called(name, term, "(", *given, ")")
        if name in BY_ITEM or name in ("SORT", "SORTBY"):
            return term
        if name not in _SUMMARIES:
            several = term.size != _ONE or name in _ARRAY_BUILDERS
            return replace(term, size=_PERHAPS_SEVERAL if several else _ONE, varies=True)
        size = max((one.size for at, one in enumerate(terms) if at in _SUMMARIES[name]), default=_ONE)
        if term.varies or size != _ONE or term.reads("either") or not term.reads("all"):
            return replace(term, size=size)
        self.totals[term.parts] = replace(term, array=True)
        at = list(self.totals).index(term.parts)
        return _Term((Place("total", at, at),), (Place("total", at, at),))
