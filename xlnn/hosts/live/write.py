"""Brings rendered sheets into an open workbook: all of them, or none."""

import secrets
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path

import xlwings as xw

from xlnn.hosts.changes import Changes
from xlnn.hosts.host import SheetInfo
from xlnn.hosts.live import excel
from xlnn.hosts.live.cells import cells_at
from xlnn.hosts.live.names import DefinedNames
from xlnn.hosts.live.plan import TypedFormulas, hold_back
from xlnn.hosts.live.sheet import Renewal
from xlnn.hosts.order import tab_order
from xlnn.hosts.ownership import kept_name, kept_note
from xlnn.report.render.blocks import Formula
from xlnn.report.render.inputs import carry
from xlnn.report.render.layout import Layout
from xlnn.report.render.parts import Rendering


def write_sheets(book: xw.Book, rendering: Rendering, present: Sequence[SheetInfo], names: DefinedNames) -> list[str]:
    """`present` are the workbook's sheets. Gives notes for the user.

    Every step that can be refused comes first and has its undoing on a stack. What cannot be undone comes last, where
    each step is taken even if another fails.
    """
    app, copier, taken = book.app, _Copier(book, present, rendering), {info.name.casefold() for info in present}
    renewals: dict[str, Renewal] = {}
    notes: list[str] = []
    entries: list[TypedFormulas] = []
    known = {name.casefold() for name in (*names.formulas, *rendering.names)}
    for layout in rendering.layouts:
        if (name := layout.sheet.name).casefold() in taken:
            renewal = renewals[name] = Renewal(book.sheets[name], names.of_sheet(name), layout)
            typed, lost = _carry(renewal.changes, rendering, layout)
            entries += typed
            notes += lost
        entries += hold_back(layout, rendering.refs, known)
    fresh: dict[str, xw.Sheet] = {}
    with _undisturbed(app), ExitStack() as last:
        with ExitStack() as undo:
            with _opened(app, rendering, copier.token) as source, excel.copying_objects(app, True):
                for layout in rendering.layouts:
                    name = layout.sheet.name
                    if name in renewals:
                        fresh[name] = copier.copy(source.sheets[name])
                        last.callback(fresh[name].delete)
                    else:
                        undo.callback(copier.copy(source.sheets[name], name).delete)
            with excel.copying_objects(app, False):
                for name, renewal in renewals.items():
                    undo.callback(renewal.undo)
                    renewal.bring_cells(fresh[name], copier.copy)
            for name, renewal in renewals.items():
                renewal.bring_charts(fresh[name], rendering.refs)
            # Excel looks for a name on the active sheet first, and a copied sheet has names of its own.
            excel.go_to(book.sheets[rendering.layouts[0].sheet.name].range("A1"))
            notes += names.define(rendering, list(renewals), undo)
            for entry in entries:
                _type_in(book, entry)
            undo.pop_all()
        for name, renewal in renewals.items():
            kept = kept_name(name, taken)
            last.callback(renewal.finish, rendering.marks[name])
            last.callback(renewal.drop_spare, kept)
            if renewal.left_behind:
                taken.add(kept.casefold())
                notes.append(kept_note(name, kept, renewal.left_behind))
    return notes


def _carry(changes: Changes, rendering: Rendering, layout: Layout) -> tuple[list[TypedFormulas], list[str]]:
    """Gives the user's formulas in yellow cells, to be typed in: Excel does not show them as a file spells them."""
    entered = changes.entered
    formulas = {key: "=" + content.text for key, content in entered.items() if isinstance(content, Formula)}
    layout.open_folds({row for row, _ in changes.added})
    placed = carry(layout, rendering.refs, entered | dict.fromkeys(formulas), rendering.date1904)
    entries = [TypedFormulas(area, formulas[key], "plain") for key, area in placed.items() if key in formulas]
    return entries, changes.notes(layout.sheet.name, placed)


class _Copier:
    """Puts copies of sheets into the workbook, each behind a sheet that shows: Excel refuses a very hidden one."""

    def __init__(self, book: xw.Book, present: Sequence[SheetInfo], rendering: Rendering) -> None:
        self.token = f"xlnn_{secrets.token_hex(4)}"
        self._book, self._names = book, {info.name for info in present}
        self._order = tab_order(present, [layout.sheet.name for layout in rendering.layouts])
        self._showing = {info.name for info in present if info.has_table}

    def copy(self, sheet: xw.Sheet, name: str | None = None) -> xw.Sheet:
        """Without a name, the copy goes last, under one that no other sheet has and that needs no quotes."""
        sheets = self._book.sheets
        if name is None:
            self._order.append(name := f"{self.token}_{len(self._names)}")
        before = self._order[: self._order.index(name)]
        neighbour = next(filter(self._showing.__contains__, chain(reversed(before), self._order)), -1)
        excel.copy_sheet(sheet, sheets[neighbour])
        given = next(new for each in chain([sheets.active], sheets) if (new := each.name) not in self._names)
        copy = sheets[given]
        if given != name:
            try:
                copy.name = name
            except Exception:
                # A chart sheet may have the name.
                copy.delete()
                raise
        self._showing.add(name)
        self._names.add(name)
        return copy


@contextmanager
def _undisturbed(app: xw.App) -> Iterator[None]:
    """No flicker, questions, event macros or half-way calculation. Each setting comes back whatever fails."""
    with ExitStack() as restore:
        settings = {"screen_updating": False, "display_alerts": False, "enable_events": False, "calculation": "manual"}
        for setting, value in settings.items():
            restore.enter_context(app.properties(**{setting: value}))
        yield


@contextmanager
def _opened(app: xw.App, rendering: Rendering, name: str) -> Iterator[xw.Book]:
    with tempfile.TemporaryDirectory(dir=excel.scratch_folder(), ignore_cleanup_errors=True) as folder:
        path = Path(folder, f"{name}.xlsx")
        rendering.save(path)
        source = app.books.open(path, add_to_mru=False)
        try:
            yield source
        finally:
            source.close()


def _type_in(book: xw.Book, entry: TypedFormulas) -> None:
    sheet, area = book.sheets[entry.area.sheet], entry.area
    if entry.kind == "plain":
        excel.enter(cells_at(sheet, area), "formula", entry.formulas)
        return
    first = area if entry.kind == "one array" else replace(area, bottom=area.top)
    try:
        excel.enter(cells_at(sheet, first), "formula_array", entry.formulas)
    except Exception:
        # It takes 255 characters, counted in R1C1 style. Only a user's own expression is longer, in one cell each.
        if entry.kind == "one array":
            raise
        excel.enter(cells_at(sheet, first), "formula2", entry.formulas)
    if first != area:
        with excel.copying_objects(book.app, False):
            cells_at(sheet, first).copy(cells_at(sheet, replace(area, top=area.top + 1)))
