"""The cells of a text file."""

import csv
import locale
import re
import sys
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TextIO, cast

import numpy as np

from xlnn import limits
from xlnn.arrays import Ints, Objects
from xlnn.problems import Problem
from xlnn.reading.grid import TEXT, Grid, Lines, check_size
from xlnn.reading.labels import quoted
from xlnn.reading.lines import heading_without_row_names, refuse_long_lines, swallows_rows
from xlnn.reading.separators import find_separator, with_one_mark

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_CODE_PAGE = locale.getencoding() if sys.platform == "win32" else "cp1252"
"""What Excel here saves a plain CSV file in. A table has too few words to tell one such encoding from another."""
_SET_ENCODING = "set encoding to the file's own, such as cp1250, cp1251 or shift_jis, or save the file as CSV UTF-8"
_ROW_NAMES = "Row ID"
_SAMPLE_CHARACTERS = 16_000
_CELLS_AT_ONCE = 20_000


def read_text(path: Path, encoding: str | None = None) -> Grid:
    try:
        if path.stat().st_size > limits.TEXT_BYTES:
            raise Problem(f"{path.name} is larger than the limit of {limits.TEXT_BYTES >> 20:,} MB. Use a part of it.")
        encoding, notes = (encoding, []) if encoding else _detect(path.read_bytes(), path.name)
        with path.open(encoding=encoding, newline="") as file:
            return _read(file, path.name, notes)
    except OSError as error:
        raise Problem(f"{path} cannot be read: {error.strerror}. Check the file's name and folder.") from None
    except UnicodeError:
        raise Problem(
            f"{path.name} cannot be read as {encoding or _CODE_PAGE}. To mend that, {_SET_ENCODING}."
        ) from None


def _detect(content: bytes, name: str) -> tuple[str, list[str]]:
    """The encoding, and a note if it is a guess that decides some letters."""
    import chardet

    known = (*_UNICODE, _CODE_PAGE)
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=known, no_match_encoding=_CODE_PAGE)
    encoding = found["encoding"]
    if encoding is None:
        raise Problem(f"{name} is not a text file. Give it the ending of what it is, or save it as CSV.")
    if encoding.lower() in _UNICODE or content.isascii():
        return encoding, []
    word = re.search(rb"[A-Za-z]{0,20}[\x80-\xff][A-Za-z\x80-\xff]{0,20}", content)
    example = quoted(word[0].decode(encoding, "replace")) if word else ""
    return encoding, [f"{name} is read as {encoding}, which gives {example}. If that is wrong, {_SET_ENCODING}."]


def _read(file: TextIO, name: str, notes: list[str]) -> Grid:
    first = file.readlines(_SAMPLE_CHARACTERS) or [""]
    first[0] = first[0].removeprefix("\ufeff")
    if declared := re.fullmatch(r'"?sep=([^"])"?\s*', first[0], re.IGNORECASE):
        first[0] = "\n"
    separator = declared[1] if declared else find_separator("".join(first))
    texts, separator = with_one_mark(chain(first, file), separator)
    if first[0].endswith("\n") and separator in first[0] and not first[0].endswith("\r\n"):
        texts = _whole_lines(texts, separator, first[0].count(separator))
    breaks: dict[int, int] = {}
    cells, lengths = _gather(_rows(texts, separator, name, breaks), name)
    steps = np.ones(len(lengths) + 1, np.intp)
    steps[[row + 1 for row in breaks]] += np.array(list(breaks.values()), np.intp)
    lines = Lines(name, np.cumsum(steps[:-1]), lengths)
    if lengths.any():
        is_quoted = all(line.startswith('"') for line in first[:3])
        if (heading := heading_without_row_names(cells, lines, separator, is_quoted)) is not None:
            cells[heading] = [_ROW_NAMES, *cells[heading, :-1].tolist()]
            notes = [*notes, f"{name} has one heading too few, so its first column is taken as {_ROW_NAMES}."]
        refuse_long_lines(cells, lines, separator)
    return Grid("", cells, separator=separator, lines=lines, notes=tuple(notes))


def _whole_lines(lines: Iterator[str], separator: str, usual: int) -> Iterator[str]:
    """Where lines end in a line feed, Python writes a text's lone carriage return without quotation marks."""
    for line in lines:
        while line[-1] == "\r" and line.count(separator) < usual and '"' not in line and (rest := next(lines, "")):
            line = f"{line[:-1]} {rest}"
        yield line


def _rows(lines: Iterator[str], separator: str, name: str, breaks: dict[int, int]) -> Iterator[list[str]]:
    """A quotation mark out of place is only a character, unless it swallows the lines after it.

    `breaks` gets the number of line breaks inside each row that has some.
    """
    line, done, inner = "", 0, 0
    before: list[str] = []
    reader = csv.reader(((line := text) for text in lines), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        try:
            for row in reader:
                done += 1
                if reader.line_num > done:
                    if swallows_rows(row, len(before), separator):
                        raise Problem(
                            f"A quotation mark in line {done:,} of {name} is closed only in line {reader.line_num:,}, "
                            "which makes one cell of the rows between. Remove both marks."
                        )
                    breaks[done - 1 - inner] = reader.line_num - done
                    inner += reader.line_num - done
                    done = reader.line_num
                yield (before := row)
            return
        except csv.Error:
            done += 1
            if reader.line_num > done or line.count('"') % 2 or len(line) > csv.field_size_limit():
                raise Problem(
                    f"Line {done:,} of {name} has a quotation mark that is not closed, or a cell of more than "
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
