"""From an expression as typed to the tokens of a formula as a file spells it.

pyOpenVBA's model of Excel checks each function's arguments, and adds the prefixes that newer functions have in a file.
"""

import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

from lxml import etree
from pyopenvba.apps.excel import ExcelApplication
from pyopenvba.exceptions import VBAError

from xlnn.address import Area
from xlnn.analysis.expression.cells import ERRORS
from xlnn.analysis.expression.parsed import Place, reference
from xlnn.problems import Problem

_MOST_TOKENS, _MOST_NESTED, _LONGEST_TEXT = 1000, 63, 255
_TEXT = r'"(?:[^"]|"")*"'
_BRACKETED = r"\[(?:'[\[\]#'@]|[^\[\]])*+\]"
_TOKEN = re.compile(
    rf"""(?P<text>{_TEXT})
    | (?P<column>[\w.]*(?:\[\s*@?\s*{_BRACKETED}(?:\s*:\s*{_BRACKETED})?\s*\]|{_BRACKETED}))
    | (?P<function>[^\W\d][\w.]*(?=\s*\())
    | (?P<own>(?:'(?:[^']|'')+'|[\w.]+)![\w.$]+(?::[\w$]+)?)
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    | (?P<name>[\w$][\w.$]*(?::[\w$]+)?)
    | (?P<error>\#[\w/]+[!?]?)
    | (?P<sign><>|<=|>=|\S)""",
    re.VERBOSE,
)
_NAME = re.compile(r"(?i)(?!_xl|(R|C|RC)\d+([C_].*)?$)[^\W\d][\w.]{0,254}")
_QUOTES = 'put text between two plain double quotes, as in "Diesel".'
_OPERATORS = "check its operators and commas, and write each column as [@Name]."
_ANY_COLUMN = "$A$1"


class Token(NamedTuple):
    kind: str
    text: str
    place: Place | None = None


def refusal(why: str) -> Problem:
    return Problem(f"The expression {why}")


def not_a_formula(advice: str = _OPERATORS) -> Problem:
    return refusal(f"is not a formula that Excel accepts: {advice}")


def spell(text: str, columns: Mapping[str, int]) -> list[Token]:
    """`columns` has the position of each column by its names."""
    if re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", text):
        raise refusal("holds a character that a cell cannot. Type it again.")
    tokens = _tokens(text := _escaped(text, columns))
    if Token("sign", ";") in tokens and Token("sign", "{") not in tokens:
        # Where semicolons separate the arguments, a comma is a decimal mark.
        tokens = _tokens(_TOKEN.sub(lambda match: {";": ",", ",": "."}.get(match[0], match[0]), text))
    _check_signs(tokens)
    places = iter([_place(token.text, columns) for token in tokens if token.kind == "column"])
    texts = [_checked(token, columns) for token in tokens]
    if (spelled := _in_file("".join(texts))) is None:
        raise not_a_formula(_advice(tokens, texts))
    return [Token("column", "", next(places)) if token.text == _ANY_COLUMN else token for token in _tokens(spelled)]


def _tokens(text: str) -> list[Token]:
    return [Token(str(match.lastgroup), match[0]) for match in _TOKEN.finditer(text)]


def _escaped(text: str, columns: Mapping[str, int]) -> str:
    """People type a heading such as x[1] or Room # as it is, without Excel's apostrophes."""
    odd = [name for name in columns if re.search(r"[\[\]#'@]", name)]
    typed = {form.casefold(): reference(name) for name in odd for form in (f"[@[{name}]]", f"[@{name}]")}
    forms = "|".join([_TEXT, *map(re.escape, sorted(typed, key=len, reverse=True))])
    return re.sub(forms, lambda match: typed.get(match[0].casefold(), match[0]), text, flags=re.IGNORECASE)


def _check_signs(tokens: Sequence[Token]) -> None:
    signs = [token.text for token in tokens if token.kind == "sign"]
    if len(tokens) > _MOST_TOKENS:
        raise refusal(f"has more than {_MOST_TOKENS:,} parts. Shorten it.")
    if {*signs} & {*"\"'“”„"}:
        raise not_a_formula(_QUOTES)
    for opening, closing in ("()", "[]"):
        if (opened := signs.count(opening)) != (closed := signs.count(closing)):
            raise not_a_formula(f"it has {opened} {opening} and {closed} {closing}. Pair them up.")
    if max(accumulate({"(": 1, ")": -1}.get(sign, 0) for sign in signs), default=0) > _MOST_NESTED:
        raise refusal(f"has brackets {_MOST_NESTED + 1} deep or more. Simplify it.")
    if stray := [sign for sign in signs if sign[0] not in "+-*/^&%=<>(){},;"]:
        raise refusal(f"has a stray {stray[0]}. Write a column as [@Name], and a range as Sheet1!A1:A9.")
    for before, after in pairwise(tokens):
        ends = before.kind not in ("sign", "function") or before.text in (")", "}", "%")
        # A LAMBDA can be called where it stands, so the parser judges )(.
        if ends and (after.kind != "sign" or after.text in "({") and before.text + after.text != ")(":
            raise refusal(f"has nothing between {before.text} and {after.text}. Put an operator there, such as *.")


def _checked(token: Token, columns: Mapping[str, int]) -> str:
    """What to type into Excel for it."""
    kind, text, _ = token
    if kind == "text" and len(text[1:-1].replace('""', '"')) > _LONGEST_TEXT:
        raise refusal(f"has a text of more than {_LONGEST_TEXT} characters. Join shorter ones with &.")
    if kind == "error" and text.upper() not in ERRORS:
        raise refusal(f"has the error {text} in it. Take it out, or write NA().")
    if kind == "name" and Area.parse(text):
        check_not_a_column(text, columns)
        raise refusal(f"names {text} without a sheet. Put its sheet's name first, as in Sheet1!{text}.")
    if kind in ("name", "function"):
        text = re.sub(r"(?i)^(_xl(fn|ws|pm)\.)+", "", text)
    # Excel keeps names that start with _xl for itself, and takes none that could be an address in R1C1 style.
    name = text.rpartition("!")[2]
    if kind in ("name", "function", "own") and not (kind == "own" and Area.parse(name)) and not _NAME.fullmatch(name):
        raise refusal(f"has {name}, which can be neither a function nor a defined name. Write a column as [@Name].")
    return _ANY_COLUMN if kind == "column" else text


def check_not_a_column(name: str, columns: Iterable[str]) -> None:
    for column in columns:
        if column.casefold() == name.casefold():
            raise refusal(f"has {name} on its own. For that column, write {reference(column)}.")


def _place(text: str, columns: Mapping[str, int]) -> Place:
    if not text.startswith("[") or text.startswith("[#"):
        raise refusal(
            f"cannot use {text}. Write a column of the synthetic rows as [@Name] or [Name], with an operator before "
            "it, and your own cells by their address or defined name."
        )
    inside = text[1:-1].strip()
    names = (
        re.findall(_BRACKETED, inside)
        if re.match(r"@?\s*\[", inside)
        else [f"[{text[1:-1].lstrip().removeprefix('@')}]"]
    )
    found = [_column(re.sub(r"'([\[\]#'@])", r"\1", name[1:-1]), columns) for name in names]
    if inside.startswith("@"):
        return Place("row", min(found), max(found))
    return Place("either" if min(found) == max(found) else "all", min(found), max(found))


def _column(name: str, columns: Mapping[str, int]) -> int:
    like = (at for heading, at in columns.items() if heading.casefold().split() == name.casefold().split())
    if (at := columns.get(name, next(like, None))) is not None:
        return at
    near = get_close_matches(name, columns, 1)
    advice = f"Did you mean {reference(near[0])}?" if near else "NN_Setup lists the names under Expression hints."
    raise refusal(f"names the column {name}, which is neither an input nor an output of the model. {advice}")


def _in_file(formula: str) -> str | None:
    """None if Excel would not accept it. It goes in a branch that is never taken, since saving computes a formula."""
    excel = ExcelApplication()
    excel.add_workbook()
    with tempfile.TemporaryDirectory() as folder:
        try:
            excel.sheet(1).set_value("A2", f"=IF(FALSE,{formula})")
        except (VBAError, RecursionError):
            return None
        with ZipFile(excel.save(Path(folder, "formula.xlsx"))) as file:
            saved = etree.fromstring(file.read("xl/worksheets/sheet1.xml")).findtext(".//{*}f")
    return saved.removeprefix("IF(FALSE,").removesuffix(")") if saved else None


def _advice(tokens: Sequence[Token], texts: Sequence[str]) -> str:
    """Names the innermost function that Excel would not accept."""
    opened = []
    for at, text in enumerate(texts):
        if text == "(":
            opened.append(max(at - 1, 0))
        elif text == ")" and opened:
            start = opened.pop()
            if tokens[start].kind == "function" and _in_file("".join(texts[start : at + 1])) is None:
                return f"{texts[start].upper()} does not take those arguments. Look them up in Excel's help."
    return _OPERATORS
