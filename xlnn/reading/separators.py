"""What stands between the cells of a text file."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from xlnn.reading.cells import VALUES, glance

# The marks that are least often part of a value come first.
_MARKS = ("\t", ";", "|", ",")
WIDE_GAP = "  "
"""The separator of aligned columns whose texts may hold single spaces: a tab, or two spaces or more."""
_GAPS = {" ": r"\s+", WIDE_GAP: r"\s{2,}|\t"}
_QUOTED = re.compile(r'(?<![^,;|\s])"(?:[^"]|"")*+(?:"(?![^,;|\s])|\Z)')
# One heading over numbers with decimal commas, which would pass for two columns.
_ONE_COLUMN = re.compile(r"[^,;|\t\r\n]*([\r\n]+(-?[\d.]+(,\d+)?|NA))+[\r\n]*")
_LINES_TYPED = 20
_CELLS_TYPED = 40


class _Cut(NamedTuple):
    """What a separator makes of some lines."""

    separator: str
    alike: int
    """The most lines that have the same number of cells, above one."""
    values: int
    """How many cells of the last lines are numbers, dates and the like."""

    def beats(self, other: "_Cut") -> bool:
        if self.values > other.values:
            return self.alike >= other.alike
        return self.alike > other.alike and (not other.values or self.alike > 2 * other.alike)


def find_separator(sample: str) -> str:
    """From the file's first lines. A space stands for any run of spaces and tabs."""
    lines = [line for line in re.split(r"[\r\n]+", _QUOTED.sub("text", sample)) if line.strip()]
    if not lines or _ONE_COLUMN.fullmatch(sample):
        return "\t"
    best = _Cut("\t", 0, 0)
    for mark in (mark for mark in _MARKS if mark in sample):
        cut = _cut(mark, [line.split(mark) for line in lines])
        if cut.alike and (not best.alike or cut.beats(best)):
            best = cut
    if len(lines[0].split()) > 1 and _are_spaced(lines, best.separator):
        cuts = (_cut(gap, [re.split(pattern, line.strip()) for line in lines]) for gap, pattern in _GAPS.items())
        cut = max(cuts, key=lambda cut: cut.alike)
        if cut.alike and (not best.alike or cut.beats(best)):
            best = cut
    return best.separator


def with_one_mark(lines: Iterator[str], separator: str) -> tuple[Iterator[str], str]:
    """The lines with a single character between their cells, as csv needs them, and that character."""
    if separator == " ":
        return (line.replace("\t", " ").strip() + "\n" for line in lines), " "
    if separator == WIDE_GAP:
        gap = re.compile(rf'("[^"]*")|{_GAPS[WIDE_GAP]}')
        return (gap.sub(lambda match: match[1] or "\t", line.strip()) + "\n" for line in lines), "\t"
    return lines, separator


def _cut(separator: str, rows: list[list[str]]) -> _Cut:
    widths = Counter(len(row) for row in rows if len(row) > 1)
    values = sum(glance(cell) in VALUES for row in rows[-_LINES_TYPED:] for cell in row[:_CELLS_TYPED])
    return _Cut(separator, max(widths.values(), default=0), values)


def _are_spaced(lines: list[str], mark: str) -> bool:
    """Whether most lines lack the mark, or have a cell that is itself a row of numbers with spaces between them."""

    def is_a_row(cell: str) -> bool:
        numbers = sum(glance(word) in VALUES for word in cell.split()[:_CELLS_TYPED])
        return numbers > 1 and (numbers > 2 or WIDE_GAP in cell or "." in cell) and glance(cell) not in VALUES

    lines = lines[-_LINES_TYPED:]
    spaced = [mark not in line or any(map(is_a_row, line.split(mark)[:_CELLS_TYPED])) for line in lines]
    return 2 * sum(spaced) > len(lines)
