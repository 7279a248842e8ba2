"""A job on a saved file. A table that is not in the workbook yet goes on a data sheet of its own."""

import re
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from xlnn.data.roles import ROLE_SETTINGS
from xlnn.hosts.file import FileHost
from xlnn.hosts.host import Host
from xlnn.jobs import JOBS, Outcome
from xlnn.jobs.output_file import check_path, fresh_workbook
from xlnn.jobs.uses import refuse_unused
from xlnn.jobs.workspace import Imported, Workspace
from xlnn.jobs.workspace.source import (
    data_sheets,
    is_foreign,
    names_a_file,
    sheet_named,
    table_in_book,
    table_in_file,
)
from xlnn.problems import Problem
from xlnn.progress import Progress, quiet
from xlnn.reading.find_table import find_table
from xlnn.reading.sheet_values import SheetColumn, typed_cells
from xlnn.reading.table import DataTable, join_targets
from xlnn.report.catalogue import is_result_name, is_setup_name
from xlnn.report.render.blocks import Column, Sheet, Table
from xlnn.report.render.looks import DATE, DATE_TIME, GENERAL
from xlnn.settings import DECLARED, Settings, choose, parse
from xlnn.training.fit import Fitted

_READING = ("sheet", "range", "target", "decimal", "date_order", "encoding")
_JOINED = "Inputs and targets"


def run_on_file(
    job: str,
    file: Path,
    given: Mapping[str, object],
    out: Path | None = None,
    targets_from: Path | None = None,
    progress: Progress = quiet,
) -> tuple[Path, Outcome]:
    """Gives the workbook that was written too."""
    refuse_unused(job, given, JOBS[job].settings)
    foreign = is_foreign(file)
    if foreign and not JOBS[job].takes_data:
        raise Problem(
            f"{job} works on an .xlsx or .xlsm workbook, which {file.name} is not. First use: xlnn setup {file}"
        )
    book = out or (file.with_suffix(".xlsx") if foreign else file)
    check_path(book)
    overwrite = parse("overwrite", given.get("overwrite"))
    given = {key: value for key, value in given.items() if key != "overwrite"}
    # Another kind of file's table is added to the workbook, so only a workbook's copy replaces anything.
    replaces = overwrite and not foreign and book.exists() and file.exists() and not book.samefile(file)
    with fresh_workbook(book, overwrite=True) if replaces else nullcontext(book) as path:
        host = FileHost(None if foreign else file, path, progress)
        host.check_writable()
        given |= _files_as_on_the_sheet(host, book, given)
        if out and not foreign:
            stored = f"{Workspace(host, given).model_name}_Stored"
            host.check_no_model_is_lost([stored] if job in ("train", "run", "finalize") else [])
        outcome = JOBS[job](host, given, *_imported(host, file, given, targets_from))
    return book, outcome


def _imported(host: Host, file: Path, given: dict[str, object], targets_from: Path | None) -> list[Imported]:
    """The table, if it is not in the workbook yet. With `targets_from`, `given` gets that file's columns as targets."""
    foreign = is_foreign(file)
    if not foreign and targets_from is None:
        return []
    reading = choose({key: value for key, value in given.items() if key in _READING})
    if foreign:
        table = table_in_file(file, reading.sheet, reading.range, reading.target, reading.encoding)
    else:
        table = _inputs(host, reading)
    if targets_from:
        table = join_targets(table, table_in_file(targets_from, None, None, encoding=reading.encoding))
        given["target"] = reading.target or table.targets
    return [import_table(host, file.stem if foreign else _JOINED, table, reading)]


def _inputs(host: Host, reading: Settings) -> DataTable:
    """The workbook's own table, and not the one that an earlier run joined to its targets."""
    own = [sheet for sheet in data_sheets(host) if not sheet.startswith(_JOINED)]
    return table_in_book(host, reading.sheet or (own[0] if len(own) == 1 else None), reading.range)


def _files_as_on_the_sheet(host: Host, book: Path, given: Mapping[str, object]) -> dict[str, str]:
    """On a command line, a file's name counts from the working folder, and on the sheet from the workbook's."""
    files = {}
    for key in given.keys() & {"new_data", "start_from"}:
        if names_a_file(host, text := str(given[key])):
            path = Path(text).absolute() if Path(text).is_file() else host.folder / text
            is_beside = host.folder == book.absolute().parent and path.is_relative_to(host.folder)
            files[key] = str(path.relative_to(host.folder) if is_beside else path)
    return files


def save_fit(book: Path, table: DataTable, fitted: Fitted) -> Outcome:
    """Write a model that was trained from Python as Train would have, with a setup sheet that trains it again."""
    from xlnn.jobs.training_results import publish_fit

    check_path(book)
    host, settings = FileHost(None, book), fitted.settings
    inputs = fitted.dataset.inputs
    given = {
        "target": settings.target,
        "inputs": [item.name for item in inputs],
        "categorical": [item.name for item in inputs if item.kind == "category"],
        "partition_column": settings.partition_column,
        "time": settings.time or "none",
        "group": settings.group or "none",
        "weight": settings.weight,
        "coding": settings.coding,
        "model": settings.model,
    }
    work = Workspace(host, given, import_table(host, "Data", table, settings), setting_up=True)
    chosen = {key: getattr(settings, key) for key in (*settings.given, "method", "coding")} | {"seed": fitted.seed}
    values = {
        key: chosen.get(key)
        for key in DECLARED
        if key not in (*ROLE_SETTINGS, "sheet", "model", "start_from", "overwrite")
    }
    fitted = replace(fitted, settings=replace(settings, model=work.model_name))
    return publish_fit(work, fitted, values)


def import_table(host: Host, name: str, table: DataTable, settings: Settings) -> Imported:
    """The sheet is one that holds this very table already or else a new one: a data sheet is never overwritten."""
    columns = typed_cells(table, settings)
    stem = re.sub(r"[\[\]:*?/\\\x00-\x1f\ud800-\udfff]", "_", name)[:25].strip("' ") or "Data"
    if stem.casefold() == "history" or is_setup_name(stem) or is_result_name(stem):
        stem = f"{stem[:20]} data"
    for number in count(1):
        name = stem if number == 1 else f"{stem} ({number})"
        existing = sheet_named(host, name)
        if existing is None or _holds(host, existing, columns, settings):
            break
    formats = [_format(column, table.column(column.heading, settings).typed.currency) for column in columns]
    cells = [Column(it.heading, it.values, form, "plain", gap=None) for it, form in zip(columns, formats, strict=True)]
    return Imported(table, Sheet(existing or name, None, [Table(cells)]), existing is None)


def _format(column: SheetColumn, currency: str) -> str:
    """A currency's sign stays in the format, from where the next training reads it."""
    has_fractions = (isinstance(value, float) and value % 1 > 0 for value in column.values)
    if column.is_date:
        return DATE_TIME if any(has_fractions) else DATE
    if currency:
        return f"[${currency}]#,##0.00##" if any(has_fractions) else f"[${currency}]#,##0"
    return GENERAL


def _holds(host: Host, sheet: str, columns: list[SheetColumn], settings: Settings) -> bool:
    try:
        theirs = typed_cells(find_table(host.read(sheet)), settings)
    except Problem:
        return False
    return len(theirs) == len(columns) and all(
        old.heading == new.heading
        and np.array_equal(old.values, new.values, equal_nan=old.values.dtype == new.values.dtype == float)
        for old, new in zip(theirs, columns, strict=True)
    )
