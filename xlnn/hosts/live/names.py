"""The defined names of an open workbook."""

from collections.abc import Collection
from contextlib import ExitStack, suppress
from functools import cached_property

import xlwings as xw

from xlnn.address import Area
from xlnn.hosts.live import excel
from xlnn.hosts.live.plan import as_typed
from xlnn.hosts.ownership import NAME_COMMENT, NOTHING, foreign_name, is_own_name, may_redefine, mentions
from xlnn.report.render.parts import Rendering


class DefinedNames:
    """As they were when this was made. Each thing is asked of Excel once."""

    def __init__(self, book: xw.Book) -> None:
        self._book = book
        self._global: dict[str, xw.Name] = {}
        self._local: dict[str, dict[str, xw.Name]] = {}
        for name in book.names:
            sheet, _, text = name.name.rpartition("!")
            if scope := sheet and Area.parse(f"{sheet}!A1"):
                self._local.setdefault(scope.sheet.casefold(), {})[text.casefold()] = name
            elif not sheet:
                self._global[text] = name
        self._spelled = {text.casefold(): text for text in self._global}

    @cached_property
    def formulas(self) -> dict[str, str]:
        """Those of the whole workbook, without the equals sign."""
        return {text: excel.refers_to(name).removeprefix("=") for text, name in self._global.items()}

    def of_sheet(self, sheet: str) -> dict[str, xw.Name]:
        """A sheet's own names, folded."""
        return self._local.get(sheet.casefold(), {})

    def area(self, name: str) -> Area | None:
        """The cells of the workbook's name, or else of the only sheet's name that is spelled so."""
        wanted = name.casefold()
        if wanted in self._spelled:
            return Area.parse(excel.refers_to(self._global[self._spelled[wanted]]))
        sheet, _, wanted = wanted.rpartition("!")
        scopes = [self.of_sheet(sheet.strip("'").replace("''", "'"))] if sheet else self._local.values()
        found = [names[wanted] for names in scopes if wanted in names]
        return Area.parse(excel.refers_to(found[0])) if len(found) == 1 else None

    def check_room(self, rendering: Rendering, own_sheets: Collection[str]) -> None:
        for name, formula in rendering.names.items():
            if there := self._spelled.get(name.casefold()):
                old, new = as_typed(self.formulas[there])[1:], as_typed(formula)[1:]
                if not may_redefine(name, old, None, new, own_sheets) and not self._is_own(there, own_sheets):
                    raise foreign_name(name)

    def _is_own(self, name: str, own_sheets: Collection[str]) -> bool:
        return is_own_name(name, excel.comment(self._global[name]), own_sheets)

    def define(self, rendering: Rendering, renewed: list[str], undo: ExitStack) -> list[str]:
        """Gives notes for the user.

        A name that a renewed sheet no longer has gives #N/A, and not whatever has come to stand in its cell.
        """
        wanted = {self._spelled.get(name.casefold(), name): formula for name, formula in rendering.names.items()}
        for name, formula in self.formulas.items():
            if name not in wanted and mentions(formula, renewed) and self._is_own(name, renewed):
                wanted[name] = NOTHING
        changed = {
            name: typed
            for name, formula in wanted.items()
            if (typed := as_typed(formula)) != as_typed(self.formulas.get(name, ""))
        }
        lambdas = {name: typed for name, typed in changed.items() if typed.startswith("=LAMBDA(")}
        self._set({name: typed for name, typed in changed.items() if name not in lambdas}, rendering, undo)
        if not lambdas:
            return []
        with suppress(Exception), ExitStack() as undo_lambdas:
            if excel.has_lambda(self._book.sheets[0]):
                self._set(lambdas, rendering, undo_lambdas)
                undo.push(undo_lambdas.pop_all())
                return []
        # The formula of an earlier model must not go on giving numbers.
        self._set({name: as_typed(NOTHING) for name in lambdas if name in self._global}, rendering, undo)
        return [
            "This Excel cannot store the prediction formulas that need no add-in, which takes Microsoft 365 or "
            "Excel 2024. All else works. On Windows, use NN_PREDICT instead."
        ]

    def _set(self, formulas: dict[str, str], rendering: Rendering, undo: ExitStack) -> None:
        """xlnn's hidden names need no comment: nobody reads it, and they are known by what they are called."""
        for text, formula in formulas.items():
            if name := self._global.get(text):
                excel.set_refers_to(name, formula)
                undo.callback(excel.set_refers_to, name, "=" + self.formulas[text])
            else:
                excel.add_name(self._book, text, formula, None if text in rendering.hidden_names else NAME_COMMENT)
                undo.callback(self._book.names.__delitem__, text)
