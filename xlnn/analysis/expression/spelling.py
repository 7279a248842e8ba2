"""From an expression as typed to a formula that Excel accepts, with cell addresses in place of the columns.

pyOpenVBA does the parsing and knows each function's arguments. In the formula that comes out, row 1 stands for this row
and rows 2 to 3 for all rows, in the column at the heading's position.
"""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from itertools import pairwise

from pyopenvba.formula._parse import FormulaError, Token, read_structured, split_sheet, tokenize
from pyopenvba.formula._prefixes import from_file
from pyopenvba.formula._spell import spelled
from xlsxwriter.utility import xl_col_to_name

from xlnn.analysis.expression.parsed import reference
from xlnn.problems import Problem

MOST_TOKENS = 1000
PLAIN_ERRORS = {"#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#N/A"}
"""Those that a file can hold as they are, and that mean the same in every engine."""

_VALUES = ("number", "text", "structured", "ref", "name", "error")
_TEXT = r'"(?:[^"]|"")*"'
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def refusal(why: str) -> Problem:
    return Problem(f"The expression {why}")


def spell(text: str, headings: Sequence[str], aliases: Mapping[str, int]) -> str:
    """`aliases` are further names of columns. The result has no leading =."""
    if _UNWRITABLE.search(text):
        raise refusal("holds a character that a cell cannot. Type it again.")
    columns = {**aliases, **{heading: at for at, heading in reversed(list(enumerate(headings)))}}
    try:
        tokens = _in_english(tokenize(_escaped(text.strip().removeprefix("="), columns), spaces=True)[:-1])
        if len(tokens) > MOST_TOKENS:
            raise refusal(f"has more than {MOST_TOKENS:,} parts. Shorten it.")
        formula = "".join(_rewritten(token, columns) for token in tokens)
        return str(spelled(from_file("=" + formula), _NoWorkbook(), whole=True))[1:]
    except FormulaError as error:
        raise refusal(f"{text[:200]} is not a formula that Excel accepts: {_reason(error, text)}") from None


def _escaped(text: str, columns: Mapping[str, int]) -> str:
    """People type a heading such as x[1] or Room # as it is, without Excel's apostrophes."""
    typed = {
        form.casefold(): reference(name)
        for name in columns
        if re.search(r"[\[\]#'@]", name)
        for form in (f"[@[{name}]]", f"[@{name}]")
    }
    forms = "|".join([_TEXT, *map(re.escape, sorted(typed, key=len, reverse=True))])
    return re.sub(forms, lambda match: typed.get(match[0].casefold(), match[0]), text, flags=re.IGNORECASE)


def _in_english(tokens: list[Token]) -> list[Token]:
    """Without the spaces that mean nothing. Where semicolons separate the arguments, a comma is a decimal mark."""
    kinds = {token.kind for token in tokens}
    if "semicolon" in kinds and "lbrace" not in kinds:
        marks = {"semicolon": ",", "comma": "."}
        tokens = tokenize("".join(marks.get(token.kind, token.text) for token in tokens), spaces=True)[:-1]
    tokens = [token for token in tokens if token.kind != "ws"]
    for before, after in pairwise(tokens):
        ends, starts = before.kind in (*_VALUES, "close", "rbrace"), after.kind in (*_VALUES, "lbrace")
        if ends and (starts or (after.kind == "open" and before.kind not in ("name", "close"))):
            raise refusal(f"has nothing between {before.text} and {after.text}. Put an operator there, such as *.")
    return tokens


def _rewritten(token: Token, columns: Mapping[str, int]) -> str:
    if token.kind == "structured":
        return _address(token.text, columns)
    if token.kind == "ref" and not split_sheet(token.text)[0]:
        if _find(token.text, columns) is not None:
            raise refusal(f"has {token.text} on its own. For that column, write {reference(token.text)}.")
        raise refusal(f"names {token.text} without a sheet. Put its sheet's name first, as in Sheet1!{token.text}.")
    if token.kind == "name" and re.search("[“”„]|'$", token.text):
        raise refusal(f'has {token.text}. Put text between two plain double quotes, as in "Diesel".')
    if token.kind == "error" and token.text.upper() not in PLAIN_ERRORS:
        raise refusal(f"has the error {token.text} in it. Take it out, or write NA().")
    if token.kind == "op" and token.text in ("@", "#", ":"):
        raise refusal(f"has a stray {token.text}. Write a column as [@Name], and a range as Sheet1!A1:A9.")
    return str(token.text)


def _address(text: str, columns: Mapping[str, int]) -> str:
    named = read_structured(text)
    if named.table or named.sheet or named.first is None or named.items not in ((), ("#This Row",), ("#Data",)):
        raise refusal(
            f"cannot use {text}. Write a column of the synthetic rows as [@Name] or [Name], with an operator before "
            "it, and your own cells by their address or defined name."
        )
    first, last = (xl_col_to_name(at) for at in sorted(_column(name, columns) for name in (named.first, named.last)))
    if named.items == ("#This Row",):
        return f"${first}$1" if first == last else f"${first}$1:${last}$1"
    return f"${first}$2:${last}$3"


def _find(name: str, columns: Mapping[str, int]) -> int | None:
    plain = " ".join(name.split()).casefold()
    like = (at for heading, at in columns.items() if " ".join(heading.split()).casefold() == plain)
    return columns.get(name, next(like, None))


def _column(name: str, columns: Mapping[str, int]) -> int:
    if (at := _find(name, columns)) is not None:
        return at
    near = get_close_matches(name, columns, 1)
    advice = f"Did you mean {reference(near[0])}?" if near else "NN_Setup lists the names under Expression hints."
    raise refusal(f"names the column {name}, which is neither an input nor an output of the model. {advice}")


def _reason(error: FormulaError, text: str) -> str:
    """The parser's own words quote the formula with addresses in it, so only those about a function are passed on."""
    outside = re.sub(_TEXT, "", text)
    if re.match(r"[\w.]+ (does not take|cannot bind)", str(error)):
        return f"{str(error).replace(' 1 arguments', ' 1 argument')}. Check its arguments in Excel's help."
    if str(error).endswith("takes references"):
        return f"{str(error).split()[0]} needs a whole column, such as [Name], where it has a value."
    if '"' in outside:
        return 'put text between two plain double quotes, as in "Diesel".'
    for opening, closing in ("()", "[]"):
        if outside.count(opening) != outside.count(closing):
            return f"it has {outside.count(opening)} {opening} and {outside.count(closing)} {closing}. Pair them up."
    return "check its operators and commas, and write each column as [@Name]."


class _NoWorkbook:
    """What `spelled` asks about the workbook. With no answers, it leaves sheets and names as they are typed."""

    home = ""

    def sheet(self, name: str) -> None: ...

    def defined(self, name: str, sheet: str) -> None: ...

    def remembered(self, name: str) -> str:
        return name
