"""What formulas and exported programs must know to read a cell as xlnn.data does."""

from xlnn.data.coding import Input
from xlnn.reading import cells
from xlnn.reading.cells import Holds, glance
from xlnn.reading.dates import date_text, readings
from xlnn.reading.labels import cell_text

GAP_WORDS = sorted(cells.GAP_WORDS)
ERRORS = cells.ERROR_TEXT.pattern
ERROR_WORDS = ["#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"]
"""For formulas, which have no patterns."""
DASHES = ["-", "--", "---", "−", "–", "—"]


def takes_gap_words(item: Input) -> bool:
    """Whether NA and its like are gaps. Among levels that are words, they are levels too."""
    return Holds.TEXT not in map(glance, item.levels)


def level_value(level: str) -> float | None:
    """The number or the day count that a cell holds if its level is spelled so."""
    try:
        number = float(level)
    except ValueError:
        days = readings(level).get("")
        return days if days is not None and date_text(days) == level else None
    return number if level[-1].isdigit() and cell_text(number) == level else None
