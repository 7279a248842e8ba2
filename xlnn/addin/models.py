"""The models that worksheet functions have asked for, each parsed or trained once."""

import hashlib
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

import numpy as np
import xlwings as xw

from xlnn.address import Area
from xlnn.data.prepare import prepare
from xlnn.hosts.live import LiveHost, excel
from xlnn.hosts.live.cells import as_rows, cells_at
from xlnn.jobs.workspace.stored_models import named_on_setup, stored_model, stored_model_name
from xlnn.model import Model
from xlnn.problems import Problem
from xlnn.reading.cells import Holds, glance
from xlnn.reading.labels import cell_text, level_key
from xlnn.reading.table import DataTable, name_columns
from xlnn.report.stored.sheet import stamp_cell
from xlnn.settings import choose, parse

if TYPE_CHECKING:
    from xlnn.analysis.decisions.explain import Explainer

Value = TypeVar("Value")


class Recent(Generic[Value]):
    """Keeps the values that were last used, since Python lives as long as Excel does."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._values: OrderedDict[object, Value] = OrderedDict()

    def get(self, key: object) -> Value | None:
        if key in self._values:
            self._values.move_to_end(key)
        return self._values.get(key)

    def put(self, key: object, value: Value) -> Value:
        self._values[key] = value
        if len(self._values) > self._most:
            self._values.popitem(last=False)
        return value


_models: Recent[Model | Problem] = Recent(32)
_fits: Recent[Model] = Recent(64)
_rankings: Recent[Sequence[Sequence[object]]] = Recent(32)
_explainers: Recent["Explainer"] = Recent(8)
_unnamed: Recent["_Unnamed"] = Recent(256)


class _Unnamed(NamedTuple):
    """The model that is meant where a formula names none, for as long as the setup sheet's `cells` say `text`."""

    name: str
    cells: str
    text: str


def model_for(caller: xw.Range, wanted: str | None) -> Model:
    """The model in the calling cell's workbook. Once it is parsed, a call costs one small read."""
    name, seal = _name_and_seal(caller, wanted)
    found = _models.get(seal) or _parsed(caller, name)
    if seal is not None:
        _models.put(seal, found)
    if isinstance(found, Problem):
        raise Problem(str(found))
    return found


def model_name_for(caller: xw.Range, wanted: str | None) -> str:
    return _name_and_seal(caller, wanted)[0]


def _name_and_seal(caller: xw.Range, wanted: str | None) -> tuple[str, str | None]:
    """Looking a model up reads the setup sheet, so the answer is kept, and checked in the same read as the seal."""
    if wanted and (seal := _seal(caller, name := parse("model", wanted))):
        return name, seal
    for key in () if wanted else _cache_keys(caller):
        known = _unnamed.get(key)
        if known and (seal := _seal(caller, known.name, known.cells)) and seal.startswith(f"{known.text}|"):
            return known.name, seal.removeprefix(known.text)
    host = LiveHost(caller.sheet.book)
    # The name goes into formulas, and a sheet's name could be anything.
    name = parse("model", stored_model_name(host, wanted))
    if not wanted:
        _remember(caller, name, named_on_setup(host)[1])
    return name, _seal(caller, name)


def _cache_keys(caller: xw.Range) -> Iterator[object]:
    """First that of the last answer, which takes no call to Excel, and then that of this workbook."""
    yield None
    book = caller.sheet.book
    yield book.name, len(book.sheets)


def _remember(caller: xw.Range, name: str, cell: Area | None) -> None:
    last, this_book = _cache_keys(caller)
    if cell is None:
        _unnamed.put(this_book, _Unnamed(name, '""', ""))
        return
    # With its label, so that a move of the row shows too.
    cells = f"{Area.cell(cell.sheet, cell.top, max(0, cell.left - 1))}&{cell}"
    _unnamed.put(last, _unnamed.put(this_book, _Unnamed(name, cells, str(excel.evaluate_beside(caller, cells)))))


def ranking_of(model: Model, caller: xw.Range, model_name: str) -> Sequence[Sequence[object]]:
    """Each input with its share: as on the Importance sheet or, until there is one, computed from the table."""
    from xlnn.jobs.importance import ranked_inputs

    host = LiveHost(caller.sheet.book)
    if area := host.locate(f"{model_name}_Importance_Ranking"):
        rows: Sequence[Sequence[object]] = as_rows(excel.value2(cells_at(caller.sheet.book.sheets[area.sheet], area)))
        return rows
    return _rankings.get(model) or _rankings.put(model, ranked_inputs(host, model_name))


def explainer_of(model: Model, caller: xw.Range, model_name: str) -> "Explainer":
    """The table is read once. A copy of the model in another workbook may be without it."""
    from xlnn.analysis.decisions.explain import Explainer
    from xlnn.jobs.workspace import Workspace

    book = caller.sheet.book
    if known := _explainers.get(key := (model, book.name)):
        return known
    work = Workspace(LiveHost(book), {"model": model_name}, writes=False)
    return _explainers.put(key, Explainer(model, work.real_rows_of(model)))


def fitted_to(y: list[list[object]], x: list[list[object]], effort: str | None) -> Model:
    """The automatic model of all these rows."""
    from xlnn.training.fit import fit_dataset

    key = hashlib.sha256(repr((y, x, effort)).encode()).digest()
    if model := _fits.get(key):
        return model
    width, headed = len(x[0]), _has_headings(y, x)
    cells = np.hstack([np.array(x, object), np.array(y, object)])
    headings, _ = name_columns([cell_text(cell) if headed else "" for cell in cells[0]])
    table = DataTable(headings, tuple(cells[int(headed) :].T), written=headings)
    settings = choose({"effort": effort, "partition": "none", "inputs": headings[:width], "target": headings[width:]})
    return _fits.put(key, fit_dataset(*prepare(table, settings)).model)


def _has_headings(y: list[list[object]], x: list[list[object]]) -> bool:
    """Text at the top of `y` is a heading, unless it is one of the classes and the inputs beside it look like data."""
    if glance(y[0][0]) != Holds.TEXT:
        return False
    if level_key(cell_text(y[0][0])) not in {level_key(cell_text(row[0])) for row in y[1:]}:
        return True
    columns = [list(map(cell_text, column)) for column in zip(*x, strict=True)]
    return all(glance(top) == Holds.TEXT and top not in rest for top, *rest in columns)


def _parsed(caller: xw.Range, model_name: str) -> Model | Problem:
    try:
        return stored_model(LiveHost(caller.sheet.book), model_name)
    except Problem as problem:
        return Problem(str(problem))


def _seal(caller: xw.Range, model_name: str, start: str = '""') -> str | None:
    """Text that changes with each training, and with each number typed on the stored sheet. None without a sheet."""
    seal = excel.evaluate_beside(caller, f'{start}&"|"&{_seal_formula(model_name)}')
    return seal if isinstance(seal, str) else None


@lru_cache(maxsize=64)
def _seal_formula(model_name: str) -> str:
    stamp = stamp_cell(model_name)
    return '&"|"&'.join(str(Area.cell(stamp.sheet, stamp.top, at)) for at in range(stamp.left, stamp.right + 1))
