"""The rows of a file with their predictions, as CSV."""

import codecs
import csv
import io
import os
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from xlnn.analysis.new_scores import predict_new_rows, row_notes
from xlnn.analysis.scores import class_columns, prediction_heading, probability_heading
from xlnn.arrays import Floats
from xlnn.hosts.file import FileHost
from xlnn.jobs.output_file import check_output, check_text_name, output_file
from xlnn.jobs.workspace.source import table_in_file
from xlnn.jobs.workspace.stored_models import reading_as, stored_model, stored_model_name, which_model_notes
from xlnn.model import Model
from xlnn.reading.labels import cell_text, counted, heading_key
from xlnn.reading.table import DataTable, name_columns
from xlnn.settings import Settings, choose

_ROWS_AT_ONCE = 20_000
_SECOND, _COARSE_TICK = 10**9, 10**7
"""In nanoseconds. Some disks keep times only to the hundredth of a second, or to the second."""


def predict(book: Path, data: Path, out: Path | IO[bytes], given: Mapping[str, object]) -> list[str]:
    """Gives notes on the table and its rows."""
    model, settings, which = load_model(book, given)
    if isinstance(out, Path):
        check_text_name(out, book, data)
        check_output(out, settings.overwrite, _holds_predictions)
    names = [item.name for item in model.coding.inputs]
    table = table_in_file(data, settings.sheet, settings.range, names, settings.encoding)
    predicted, new_rows = predict_new_rows(model, table, settings)
    notes = row_notes(new_rows, predicted)

    results = _results(model, predicted)
    added = [*results, "Note"]
    headings, renamed = _headings(table, added)
    separator = _separator(out)
    blocks = [_csv([[*headings, *added]], separator)]
    gaps = _rows_left_out(table)
    for start in range(0, len(table), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        columns = (_texts(cells[rows]) for cells in (*table.columns, *results.values()))
        records = zip(*columns, notes[rows], strict=True)
        lines = (line for gap, record in zip(gaps[rows], records, strict=True) for line in (*[()] * gap, record))
        blocks.append(_csv(lines, separator))
    if isinstance(out, Path):
        with output_file(out, settings.overwrite, _holds_predictions) as file:
            # Excel reads accents in a CSV file rightly only after this mark.
            file.writelines([b"" if all(map(bytes.isascii, blocks)) else codecs.BOM_UTF8, *blocks])
        _stamp(out)
    else:
        out.writelines(blocks)
    unscored = int(np.isnan(predicted).any(axis=1).sum())
    missed = [f"{counted(unscored, 'row')} got no prediction: see the Note column."] if unscored else []
    return [*which, *table.notes, *renamed, *missed]


def load_model(book: Path, given: Mapping[str, object]) -> tuple[Model, Settings, list[str]]:
    """A saved workbook's model, the settings by which it reads new rows, and notes."""
    settings = choose(given)
    host, named = FileHost(book, book), settings.model if "model" in settings.given else None
    settings = replace(settings, model=stored_model_name(host, named))
    return reading_as(stored_model(host, settings.model), settings), settings, which_model_notes(host, named)


def _results(model: Model, predicted: Floats) -> Mapping[str, np.ndarray]:
    """The columns of predictions, by their headings."""
    if classes := model.text_classes:
        return class_columns(model.targets[0].name, classes, predicted)
    return {prediction_heading(target.name): its for target, its in zip(model.targets, predicted.T, strict=True)}


def _stamp(path: Path) -> None:
    """A CSV file has no place for a check sum, so the fraction of a second in its time of change holds it."""
    with suppress(OSError):
        facts = path.stat()
        os.utime(path, ns=(facts.st_atime_ns, facts.st_mtime_ns - (facts.st_mtime_ns - _check_sum(path)) % _SECOND))


def _check_sum(path: Path) -> int:
    """In nanoseconds: a whole number of microseconds, below a second."""
    return zlib.crc32(path.read_bytes()) % 10**6 * 1000


def _holds_predictions(path: Path) -> bool:
    """Whether `predict` wrote it, and nobody has saved it since. Where a disk keeps no stamp, the headings decide."""
    if path.stat().st_mtime_ns % _COARSE_TICK:
        return path.stat().st_mtime_ns % _SECOND == _check_sum(path)
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file, suppress(csv.Error):
        headings = next(csv.reader(file, delimiter=_separator(path)), [])
        results = prediction_heading(""), probability_heading("")
        return len(headings) > 2 and headings[-2].startswith(results) and headings[-1] == "Note"
    return False


def _separator(out: Path | IO[bytes]) -> str:
    return "\t" if isinstance(out, Path) and out.suffix.lower() == ".tsv" else ","


def _headings(table: DataTable, added: list[str]) -> tuple[list[str], list[str]]:
    """The table's, and notes. One that an added column has too gives way, or a reader would take it for the new one."""
    own = list(table.written or table.headings)
    free, taken = name_columns([*added, *own])[0][len(added) :], set(map(heading_key, added))
    headings = [new if heading_key(old) in taken else old for old, new in zip(own, free, strict=True)]
    pairs = zip(own, headings, strict=True)
    return headings, [f"The data's own column {old} is headed {new}." for old, new in pairs if old != new]


def _rows_left_out(table: DataTable) -> list[int]:
    """How many empty or total rows stand above each record. Each gets an empty line, so that the rows line up."""
    origin = table.origins[0]
    assert origin is not None
    assert table.area is not None
    above_the_first = table.area.top - (not table.written)
    return list(np.diff(origin.rows, prepend=above_the_first) - 1)


def _texts(cells: np.ndarray) -> list[str]:
    """Text as it stands, and numbers with every digit."""
    if cells.dtype == float and (cells % 1 > 0).all():
        return list(map(repr, cells.tolist()))

    def text(cell: object) -> str:
        return repr(cell).removesuffix(".0") if isinstance(cell, float) and cell == cell else cell_text(cell)

    return [cell if isinstance(cell, str) else text(cell) for cell in cells.tolist()]


def _csv(lines: Iterable[Sequence[str]], separator: str) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows(lines)
    return buffer.getvalue().encode()
