"""The cells of a .csv, .tsv or .txt file."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TextIO, cast

import numpy as np

from xlnn import limits
from xlnn.arrays import Ints, Objects
from xlnn.problems import Problem
from xlnn.reading.cells import VALUES, glance
from xlnn.reading.grid import TEXT, Grid, check_size

_SEPARATORS = (",", ";", "\t", "|", " ")
# One heading over numbers with decimal commas, which would pass for two columns.
_ONE_COLUMN = re.compile(r"[^,;|\t\r\n]*([\r\n]+(-?[\d.]+(,\d+)?|NA))+[\r\n]*")
_SAMPLE_CHARACTERS = 16_000
_CELLS_AT_ONCE = 20_000


def read_text(path: Path) -> Grid:
    try:
        with path.open(encoding=_encoding(path), newline="") as file:
            return _read(file, path.name)
    except OSError as error:
        raise Problem(f"{path} cannot be read: {error.strerror}. Check the file's name and folder.") from None
    except UnicodeError:
        raise Problem(f"{path.name} mixes text encodings. Save it again as CSV UTF-8.") from None


def _encoding(path: Path) -> str:
    import chardet

    if path.stat().st_size > limits.TEXT_BYTES:
        raise Problem(f"{path.name} is larger than the limit of {limits.TEXT_BYTES >> 20:,} MB. Use a part of it.")
    sample = _words(path.read_bytes())
    encoding = chardet.detect(sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
    if encoding["encoding"] is None:
        raise Problem(f"{path.name} is not a text file. Give it the ending of what it is, or save it as CSV.")
    return encoding["encoding"]


def _words(content: bytes) -> bytes:
    """A table is mostly digits, which drown the few letters that tell its encoding, and those may come late."""
    accent = re.search(rb"[\x80-\xff]", content) if not content.isascii() else None
    if not accent or b"\0" in content[:_SAMPLE_CHARACTERS]:
        return content[:_SAMPLE_CHARACTERS]
    start = content.rfind(b"\n", 0, accent.start()) + 1
    words = islice(re.compile(rb"[@-\xff]+").finditer(content, start), _SAMPLE_CHARACTERS)
    return b" ".join(dict.fromkeys(word[0] for word in words))


def _read(file: TextIO, name: str) -> Grid:
    lines = file.readlines(_SAMPLE_CHARACTERS)
    declared = re.fullmatch(r'"?sep=(.)"?\s*', lines[0], re.IGNORECASE) if lines else None
    if declared:
        lines[0] = "\n"
    separator = declared[1] if declared and declared[1] != '"' else _separator(lines)
    cells, lengths = _gather(_rows(chain(lines, file), separator, name), name)
    if lengths.any():
        _check_lengths(cells, lengths, separator, name)
    return Grid("", cells, separator=separator)


def _separator(lines: list[str]) -> str:
    import clevercsv

    # A sample that ends inside a quoted cell makes every separator look wrong.
    closed = np.flatnonzero(np.cumsum([line.count('"') for line in lines]) % 2 == 0)
    sample = "".join(lines[: closed[-1] + 1] if len(closed) > 1 else lines)
    if _ONE_COLUMN.fullmatch(sample):
        return "\t"
    only_spaces = [" " in line.strip() and not set(line) & set(",;\t|") for line in lines if line.strip()]
    spaced = 2 * sum(only_spaces) > len(only_spaces) and bool(re.match(r"\s*\S+ +\S", sample))
    # The detector goes by how many cells look like data to it, and 7 392,50 € does not: show it only the punctuation.
    outline = sample if spaced else re.sub(r'[^,;\t|"\r\n]+', "1", sample)
    dialect = clevercsv.Detector().detect(outline[:_SAMPLE_CHARACTERS].replace("\0", ""), _SEPARATORS)
    return (dialect and dialect.delimiter) or "\t"


def _rows(lines: Iterator[str], separator: str, name: str) -> Iterator[list[str]]:
    """A quotation mark out of place is only a character, unless it swallows the lines after it."""
    line = ""
    reader = csv.reader(((line := text) for text in lines), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        done = reader.line_num
        try:
            for row in reader:
                yield row
                done = reader.line_num
            return
        except csv.Error:
            start = done + 1
            if reader.line_num > start or line.count('"') % 2 or len(line) > csv.field_size_limit():
                raise Problem(
                    f"Line {start:,} of {name} has a quotation mark that is not closed, or a cell of more than "
                    f"{csv.field_size_limit():,} characters. Correct that line."
                ) from None
            yield next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _gather(rows: Iterator[list[str]], name: str) -> tuple[Objects, Ints]:
    """The cells, and how many each row had. A few rows at a time, since Python's strings take five times the room."""
    blocks: list[Objects] = []
    lengths: list[int] = []
    width = 1
    while block := list(islice(rows, 1 + _CELLS_AT_ONCE // width if blocks else 1)):
        lengths += (sizes := list(map(len, block)))
        width = max(width, *sizes)
        check_size(name, len(lengths), width)
        padded = block if min(sizes) == width else [row + [""] * (width - len(row)) for row in block]
        blocks.append(cast(Objects, np.array(padded, TEXT)))
    cells, height = np.zeros((len(lengths), width), TEXT), len(lengths)
    while blocks:
        part = blocks.pop()
        cells[height - len(part) : height, : part.shape[1]] = part
        height -= len(part)
    return cast(Objects, cells), np.array(lengths, np.intp)


def _check_lengths(cells: Objects, lengths: Ints, separator: str, name: str) -> None:
    """A separator inside a value, such as the comma of 1,5, would move the rest of its row under other headings."""
    usual = np.bincount(lengths[lengths > 0]).argmax()
    start = (lengths >= usual).argmax()
    above = np.flatnonzero(lengths[:start])[-1:]
    if len(above) and lengths[above[0]] > 1 and (cells[:, usual - 1] != "").any():
        first, second = (any(glance(cell) in VALUES for cell in row) for row in cells[[above[0], start]].tolist())
        if second and not first:
            raise Problem(
                f"{name} has {lengths[above[0]]:,} headings over {usual:,} columns, so it is not clear which is which. "
                f"Give every column a heading, the row names too, and put quotation marks around values with "
                f"{separator!r} in them."
            )
    if separator == "\t":
        return  # no value has a tab in it by accident
    widest = lengths[: (lengths == usual).argmax() + 1].max()
    for row in np.flatnonzero((lengths[1:] > widest) & (lengths[:-1] == usual)) + 1:
        if any(cell.strip() for cell in cells[row, widest:].tolist()):
            raise Problem(
                f"Line {row + 1:,} of {name} has {lengths[row]:,} cells, and the other lines have {usual:,}. "
                f"Put quotation marks around the value with {separator!r} in it, or remove the extra cell."
            )
