"""What in a workbook is xlnn's to renew, and what becomes of the user's things there. Both hosts follow this."""

import itertools
import re
from collections.abc import Collection, Iterable

from xlnn.address import Area
from xlnn.problems import Problem

NAME_COMMENT = "Made by xlnn"
"""The comment on every name that xlnn defines for a workbook."""
NOTHING = "#N/A"
"""What a name stands for once its sheet no longer has that figure."""

_LONGEST_SHEET_NAME = 31
_MODEL_NAME = re.compile(
    r"(.+?)_(PREDICT|INTERVAL|(Step|Stored)_\w+|(Training|Validation|Test)_(SSE|MSE|RMSE|MAD|R2)(_\d+)?)",
    re.IGNORECASE,
)


def mentions(formula: str, sheets: Iterable[str]) -> bool:
    prefixes = (prefix for sheet in sheets for prefix in (Area.cell(sheet, 0, 0).prefix, f"'{sheet}'!"))
    return any(re.search(rf"(?<![\w.\]]){re.escape(prefix)}", formula, re.IGNORECASE) for prefix in prefixes)


def model_of(name: str) -> str | None:
    """The name, in lower case, of the model that would have this defined name."""
    match = _MODEL_NAME.fullmatch(name)
    return match[1].lower() if match else None


def is_own_name(name: str, comment: str | None, own_sheets: Iterable[str]) -> bool:
    """Some programs drop the comment. A name is then xlnn's if it is one that a model of this workbook has."""
    model_name = model_of(name)
    return comment == NAME_COMMENT or bool(model_name and f"{model_name}_stored" in map(str.lower, own_sheets))


def may_redefine(name: str, old: str, comment: str | None, new: str, own_sheets: Collection[str]) -> bool:
    """Whether the name is xlnn's, points into xlnn's sheets, or loses nothing when `new` replaces its formula."""
    return (
        is_own_name(name, comment, own_sheets)
        or mentions(old, own_sheets)
        or _is_left_over(name, old)
        or "#REF!" in old
        or old.upper() in (NOTHING, new.upper())
    )


def _is_left_over(name: str, formula: str) -> bool:
    """When a model's sheets are deleted, its names stay, and some point only at each other."""
    model = model_of(name)
    if model is None:
        return False
    return "_step_" in name.lower() or bool(re.search(rf"(?i)\b{re.escape(model)}_(Step_|Stored_|Stored'?!)", formula))


def foreign_name(name: str) -> Problem:
    return Problem(
        f"The workbook has a name {name} that xlnn did not make. Rename it under Formulas > Name Manager, or choose "
        "another name with the setting model."
    )


def foreign_sheet(name: str) -> Problem:
    return Problem(
        f"The workbook has a sheet {name} already, which xlnn will not overwrite. Rename that sheet, or write to "
        "another workbook."
    )


def kept_name(sheet: str, taken: Iterable[str]) -> str:
    """For the old sheet, when it holds things of the user's that the renewed one has no place for."""
    folded = {name.lower() for name in taken}
    endings = itertools.chain([" (kept)"], map(" (kept {})".format, itertools.count(2)))
    names = (sheet[: _LONGEST_SHEET_NAME - len(ending)] + ending for ending in endings)
    return next(name for name in names if name.lower() not in folded)


def kept_note(sheet: str, kept: str, things: Iterable[str]) -> str:
    return (
        f"{sheet} held {', '.join(things)}, which the renewed sheet has no place for. The sheet as it was is now "
        f"called '{kept}', and is yours to keep or delete."
    )
