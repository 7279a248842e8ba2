"""Turns the refs in formulas, charts and names into addresses, once the sheets are laid out."""

import re
from collections.abc import Sequence

from xlsxwriter.utility import xl_col_to_name

from xlnn.address import Area
from xlnn.report.render.blocks import REF_MARK, Plain, Table
from xlnn.report.render.layout import Layout, plain_list

_REF = re.compile(f"{REF_MARK}([-0-9 ]+){REF_MARK}")


def is_ref(text: str) -> bool:
    return _REF.fullmatch(text) is not None


class Refs:
    def __init__(self, layouts: Sequence[Layout]) -> None:
        self._tables: dict[int, tuple[str, Table, int, int]] = {
            key: (layout.sheet.name, *origin) for layout in layouts for key, origin in layout.origins.items()
        }

    def resolve(self, text: str, on: str | None = None, row: int | None = None) -> str:
        """Addresses as written on the sheet `on`; a same-row ref gets `row` or, without one, keeps REF_MARK for it."""

        def address(match: re.Match[str]) -> str:
            key, *numbers = map(int, match[1].split())
            if len(numbers) == 1:
                return f"${xl_col_to_name(self._tables[key][3] + numbers[0])}{REF_MARK if row is None else row + 1}"
            area = self.area(match[0])
            return area.fixed if area.sheet == on else area.prefix + area.fixed

        return _REF.sub(address, text)

    def area(self, ref: str) -> Area:
        key, left, right, top, bottom = map(int, ref.strip(REF_MARK).split())
        sheet, _, row, column = self._tables[key]
        return Area(sheet, row + top, column + left, row + bottom, column + right)

    def columns(self, text: str) -> set[tuple[str, int, int]]:
        """The tables' columns that the text refers to, each as the sheet, row and column of its first value."""
        found = set()
        for key, left, right in {(*numbers[:2], numbers[:3][-1]) for numbers in map(str.split, _REF.findall(text))}:
            sheet, _, row, column = self._tables[int(key)]
            found |= {(sheet, row, column + at) for at in range(int(left), int(right) + 1)}
        return found

    def values(self, ref: str) -> list[Plain]:
        """What the cells of a ref to one column or one row show."""
        key, left, right, top, bottom = map(int, ref.strip(REF_MARK).split())
        columns = self._tables[key][1].columns[left : right + 1]
        if top == -1:
            return [column.heading for column in columns]
        return [value for column in columns for value in plain_list(column.values[top : bottom + 1])]
