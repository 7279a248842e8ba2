"""Works out an expression for every row, so that the file holds the values that Excel will get.

IronCalc is wrong for some formulas without saying so, such as XLOOKUP in a list of constants. So both engines first
work out a small table, and IronCalc is trusted with the whole one only if they agree.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial

from xlsxwriter.utility import xl_col_to_name

from xlnn.analysis.expression.engines import Columns, Entry, exact_values, fast_values
from xlnn.analysis.expression.parsed import CellError, Expression, Place, Result, Template, Value
from xlnn.analysis.expression.spelling import PLAIN_ERRORS, refusal
from xlnn.parallel import run_limited

Engine = Callable[[Columns, Sequence[Entry]], list[Value]]

_NEVER_THE_SAME = {"RAND", "RANDBETWEEN", "RANDARRAY", "NOW", "TODAY", "INFO"}
_BY_POSITION = {"ROW", "COLUMN", "OFFSET", "INDIRECT", "CELL", "SHEET", "SHEETS", "FORMULATEXT", "ISFORMULA"}
_OF_ANY_SIZE = {"LAMBDA", "SEQUENCE", "MUNIT", "EXPAND", "WRAPROWS", "WRAPCOLS", "MMULT", "TRANSPOSE", "TOROW"}
_QUICK = {
    *("ABS", "AND", "AVERAGE", "EXP", "IF", "IFERROR", "INT", "LN", "LOG", "LOG10", "MAX", "MEDIAN", "MIN", "MOD"),
    *("NOT", "OR", "POWER", "SIGN", "SQRT", "STDEV", "STDEV.S", "SUM"),
}
"""Functions whose time does not depend on the size of a number, as that of POISSON or WORKDAY does."""
_MOST_SECONDS = 20
_TOO_LONG = Result(left_because="it takes long to work out")
_TRIAL_ROWS = 40
_MOST_STEPS: dict[Engine, int] = {fast_values: 40_000_000, exact_values: 400_000}
"""Parts of formulas and cells read: some seconds' work."""


def evaluate(expression: Expression, columns: Columns, rows: int) -> Result:
    """`columns` has the cells of each column that the expression reads."""
    if why := _why_only_excel(expression):
        return Result(left_because=why)
    if expression.functions <= _QUICK:
        return _computed(expression, columns, rows)
    try:
        return run_limited(partial(_computed, expression, columns, rows), _MOST_SECONDS)
    except TimeoutError:
        return _TOO_LONG


def _computed(expression: Expression, columns: Columns, rows: int) -> Result:
    step = math.ceil(rows / _TRIAL_ROWS)
    trial = _Work(expression, {at: cells[::step] for at, cells in columns.items()}, math.ceil(rows / step))
    if trial.gives_several():
        raise refusal("gives several values for one row. Use [@Name] for the row's own value, or sum them up.")
    work = _Work(expression, columns, rows)
    engines: list[Engine] = [fast_values, exact_values] if trial.engines_agree() else [exact_values]
    for engine in engines:
        if work.steps > _MOST_STEPS[engine]:
            return _TOO_LONG
        values = engine(columns, work.entries)
        if all(value in PLAIN_ERRORS for value in values if isinstance(value, CellError)):
            return work.result(values)
    return Result(left_because="only Excel can work it out")


def _why_only_excel(expression: Expression) -> str | None:
    if own := sorted(expression.sheets | expression.names):
        return f"it reads your own cells ({', '.join(own)})"
    if changing := sorted(expression.functions & _NEVER_THE_SAME):
        return f"{changing[0]} changes each time"
    if hard := sorted(expression.uncomputed | (expression.functions & (_BY_POSITION | _OF_ANY_SIZE))):
        return f"only Excel can work out {' and '.join(hard)}"
    return None


class _Work:
    """The formulas to compute: the totals, then the rows, in the two columns after the table's own."""

    def __init__(self, expression: Expression, columns: Columns, rows: int) -> None:
        self.expression, self.columns, self.rows = expression, columns, rows
        self._totals_column = len(expression.headings) + 1
        # Rows that are alike in what the formula reads have one result, which spares most passes over whole columns.
        places = expression.row.places
        by_row = {at for place in places if place.kind == "row" for at in range(place.first, place.last + 1)}
        self._keys = list(zip(*(columns[at] for at in by_row), strict=True)) if by_row else [()] * rows
        self._distinct = {key: row for row, key in enumerate(self._keys, 1)}
        self.steps = len(self._distinct) * self._steps(expression.row) + sum(map(self._steps, expression.totals))

    @property
    def entries(self) -> list[Entry]:
        totals = enumerate(self.expression.totals, 1)
        pieces, array = self.expression.row.fill(self._address).split("\0"), self.expression.row.array
        return [
            *(Entry(row, self._totals_column, total.fill(self._address), total.array) for row, total in totals),
            *(Entry(row, self._totals_column + 1, str(row).join(pieces), array) for row in self._distinct.values()),
        ]

    def result(self, values: list[Value]) -> Result:
        count = len(self.expression.totals)
        by_key = dict(zip(self._distinct, values[count:], strict=True))
        return Result([by_key[key] for key in self._keys], values[:count])

    def gives_several(self) -> bool:
        *totals, first = self.entries[: len(self.expression.totals) + 1]
        size = first._replace(formula=f"ROWS({first.formula})*COLUMNS({first.formula})", array=True)
        count = exact_values(self.columns, [*totals, size])[-1]
        return isinstance(count, float) and count > 1

    def engines_agree(self) -> bool:
        # A branch that no trial row takes would hide a function that IronCalc lacks, so each is also asked for alone.
        calls = [Entry(row, 1, f"{name}()", False) for row, name in enumerate(self.expression.functions, 1)]
        if "#NAME?" in fast_values({}, calls):
            return False
        return all(map(_same, fast_values(self.columns, self.entries), exact_values(self.columns, self.entries)))

    def _steps(self, template: Template) -> int:
        passes = sum(place.last - place.first + 1 for place in template.places if place.kind == "all")
        return len(template.parts) + passes * self.rows * (self.rows if self.expression.quadratic else 1)

    def _address(self, place: Place) -> str:
        """With a null character where the row's number goes."""
        first, last = xl_col_to_name(place.first), xl_col_to_name(place.last)
        if place.kind == "total":
            return f"${xl_col_to_name(self._totals_column - 1)}${place.first + 1}"
        if place.kind == "all":
            return f"${first}$1:${last}${self.rows}"
        return f"${first}\0" if first == last else f"${first}\0:${last}\0"


def _same(a: Value, b: Value) -> bool:
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-10, abs_tol=1e-13)
    return type(a) is type(b) and a == b
