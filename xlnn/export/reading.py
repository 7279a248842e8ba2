"""What formulas and exported programs must know to read a cell as xlnn.data does."""

from collections import Counter

from xlnn.data.coding import Coding, Input
from xlnn.reading import cells
from xlnn.reading.cells import Holds, glance
from xlnn.reading.dates import date_text, readings
from xlnn.reading.labels import cell_text, level_key, level_label

GAP_WORDS = sorted(cells.GAP_WORDS)
ERRORS = cells.ERROR_TEXT.pattern
ERROR_WORDS = ["#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"]
"""For formulas, which have no patterns."""
DASHES = ["-", "--", "---", "−", "–", "—"]


def takes_gap_words(item: Input) -> bool:
    """Whether NA and its like are gaps. Among levels that are words, they are levels too."""
    return Holds.TEXT not in map(glance, item.levels)


def averages_unknown(coding: Coding, item: Input) -> bool:
    """Whether a level that the table never had is scored as the average level."""
    return coding.averages_unknown or item.role == "group"


def in_any_case(item: Input) -> list[bool]:
    """For each level, whether a cell in another letter case is that level: no other level may fit the cell too."""
    uses = Counter(map(level_key, item.levels))
    return [uses[level_key(level)] == 1 for level in item.levels]


def level_values(item: Input) -> list[tuple[float | None, float | None]]:
    """For each level: the number that a cell may hold for it, and the same if other text for that number will do too.

    A number goes to the level that is spelled as Excel shows it. Failing that, it goes to the one level that has
    further zeros behind (1.10), or else in front (007). Where two have them, it goes to neither.
    """
    plain = [_value(level_label(level)) for level in item.levels]
    codes = [_value(level.lstrip("0") or "0") if level.isdecimal() else None for level in item.levels]
    plain_uses, code_uses = Counter(plain), Counter(codes)
    found = []
    for level, value, code in zip(item.levels, plain, codes, strict=True):
        if value is not None:
            alone = value if plain_uses[value] == 1 else None
        else:
            alone = code if code_uses[code] == 1 and not plain_uses[code] else None
        found.append((value if _value(level) is not None else alone, alone))
    return found


def _value(level: str) -> float | None:
    """The number or the day count that a cell holds if its level is spelled so."""
    try:
        number = float(level)
    except ValueError:
        days = readings(level).get("")
        return days if days is not None and date_text(days) == level else None
    return number if level[-1].isdigit() and cell_text(number) == level else None
