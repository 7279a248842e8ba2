"""Which of a column's labels are one level, spelled in several ways, and which only look alike."""

import re
from collections import Counter

from xlnn.reading.labels import PLAIN_NUMBER, level_key, loose_key

_LAST_ZERO = re.compile(r"\d+\.[1-9]0")
_GENOTYPE = re.compile(r"(([a-z])[/ ]?\2+[/ ]?)+")
_SHORT_WORDS = {"m", "f", "y", "n", "t", "no", "ok", "na", "ja", "on"}
_RAREST_SPELLING = 0.1


def versions(numerals: set[str]) -> set[str]:
    """Those that would lose a telling zero as numbers. Where all have two decimals, that is only their format."""
    if not all(map(PLAIN_NUMBER.fullmatch, numerals)):
        return set()
    decimals = {len(text.partition(".")[2]) for text in numerals}
    return set(filter(_LAST_ZERO.fullmatch, numerals)) if 1 in decimals else set()


def join_slips(uses: Counter[str]) -> dict[str, str]:
    """Each label's level: the commonest of the labels that differ from it only by a slip."""
    alike: dict[str, list[str]] = {}
    for label in sorted(uses, key=lambda label: (-uses[label], label)):
        alike.setdefault(loose_key(label), []).append(label)
    varied = {key: labels for key, labels in alike.items() if len(set(map(_capitals, labels))) > 1}
    codes = {key for key, labels in varied.items() if _is_a_code(key, labels)}
    # Where words come in several letter cases, so do the abbreviations among them.
    case_counts = len(codes) == len(varied) and any(_are_meant(key, varied[key], uses) for key in codes)
    level_of = {}
    for labels in alike.values():
        commonest: dict[tuple[bool, ...], str] = {}
        for label in labels:
            level_of[label] = commonest.setdefault(_capitals(label) if case_counts else (), label)
    return level_of


def _capitals(label: str) -> tuple[bool, ...]:
    return tuple(letter.isupper() for letter in label if letter.isalpha())


def _is_a_code(key: str, labels: list[str]) -> bool:
    """Whether letter case could carry meaning, as in Aa, mW or x7Kq, and not in a word or a name."""
    if key in _SHORT_WORDS:
        return False
    is_odd = any(label[0].islower() and label != level_key(label) for label in labels)
    return len(key) <= 2 or bool(_GENOTYPE.fullmatch(key)) or (is_odd and len(key) <= 4)


def _are_meant(key: str, labels: list[str], uses: Counter[str]) -> bool:
    """Whether a second spelling is too common for a slip."""
    if _GENOTYPE.fullmatch(key) and len(labels) > 2:
        return True
    return uses[labels[1]] >= max(2, _RAREST_SPELLING * sum(uses[label] for label in labels))
