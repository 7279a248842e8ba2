"""When a formula or an export may take a cell that matches no level for a new level, and score it as the average.

xlnn itself knows more spellings of a level than they do. Where the cell may be one of those, they refuse it.
"""

import unicodedata

from xlnn.data.coding import Input
from xlnn.export.reading import level_values, takes_gap_words

WIDE_DIGITS = "０１２３４５６７８９"
ACCENTS = "".join(
    map(chr, [*range(0x300, 0x346), 0x653, 0x654, 0x655, 0x93C, 0x9BC, *range(0x1161, 0x1176), 0x3099, 0x309A])
)
"""Marks that Unicode can also write as one character with the letter before them."""
UNCOMPARED = (
    ACCENTS + "".join(map(chr, [*range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000, 0x2126, 0x212A, 0x212B])) + "İΣẞ"
)
"""What formulas and PMML cannot compare as xlnn does: also spaces that they do not trim, and awkward capitals."""


def doubts_digits(item: Input) -> bool:
    """Whether text with digits may be a level that is a number or a date, in a spelling that is not known."""
    return takes_gap_words(item) or any(values != (None, None) for values in level_values(item))


def has_loose_accents(item: Input) -> bool:
    """Whether a level differs from what a keyboard gives for it, which formulas and PMML would take for a new one."""
    return not all(unicodedata.is_normalized("NFC", level) for level in item.levels)
