"""Every option, declared once. The sheet, the flags, the keywords and the reference page are all made from here."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import date, time, timedelta
from difflib import get_close_matches
from typing import Any

from xlnn.problems import Problem, Problems
from xlnn.settings.data import DataSettings
from xlnn.settings.declare import Declaration, Group, When
from xlnn.settings.forecast import ForecastSettings
from xlnn.settings.kinds import Kind, Number, Switch, as_text, as_word
from xlnn.settings.network import METHODS, NetworkSettings
from xlnn.settings.reading import ReadingSettings
from xlnn.settings.scoring import ScoringSettings
from xlnn.settings.studies import StudySettings


class _ModelName(Kind):
    """Starts sheet names, which may have 31 characters, and defined names, of which Excel refuses C1_RMSE."""

    @property
    def expects(self) -> str:
        return "up to 11 letters, digits or underscores, starting with a letter but not like R1 or C1, and not NN"

    def parse(self, value: object) -> str:
        if not re.fullmatch(r"(?i)(?!NN$|(R|C|RC)\d)[a-z][a-z0-9_]{0,10}", as_text(value)):
            raise ValueError(value)
        return as_text(value)


@dataclass(frozen=True)
class Settings(StudySettings, ForecastSettings, ScoringSettings, NetworkSettings, ReadingSettings, DataSettings):
    """The value of every setting. Make one with `choose`."""

    model: str = Group("Output")(
        "Name of the model", "NNP", _ModelName(), "Starts the result sheets' names. Type another to keep both models."
    )
    overwrite: bool = Group("Output")(
        "Replace the file", False, Switch(), "Lets --out replace a file that xlnn did not write.", on_sheet=False
    )
    given: frozenset[str] = frozenset()
    """The settings that the user chose; the rest have their method's default."""


DECLARED: dict[str, Declaration] = {
    item.name: item.metadata["declaration"] for item in fields(Settings) if item.metadata
}


def parse(name: str, value: object) -> Any:
    """One setting's value, from a flag, a cell or a keyword. Blank means the default, or for `seed` the clock."""
    if name not in DECLARED:
        near = get_close_matches(name, DECLARED, 1)
        raise Problem(f"There is no setting named {name}. " + (f"Did you mean {near[0]}?" if near else "Leave it out."))
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    if isinstance(value, str) and not is_unicode(value):
        raise Problem(f"The setting {name} has bytes that are not UTF-8 text. Type it again, or rename what it names.")
    kind = DECLARED[name].kind
    if isinstance(kind, Number) and DECLARED[name].default is None and as_word(value) in ("off", "none"):
        return None
    if isinstance(value, date | time | timedelta):
        raise Problem(
            f"The setting {name} holds a date or a time, which Excel may have made of what you typed. "
            "Type it again with an apostrophe in front."
        )
    try:
        return kind.parse(value)
    except (ValueError, OverflowError):
        raise Problem(f"The setting {name} cannot be {as_text(value)[:60]!r}. Give {kind.expects}.") from None


def is_unicode(text: str) -> bool:
    """Python keeps the other bytes of a file name or a flag as lone surrogates, which no workbook can hold."""
    return not re.search("[\ud800-\udfff]", text)


def choose(given: Mapping[str, object], saved: Mapping[str, Any] | None = None) -> Settings:
    """The settings from flags or keywords, laid over the parsed values `saved` on a setup sheet.

    A given setting that would have no effect is refused. A saved one is passed over, as its grey cell says.
    """
    parsed = {}
    with Problems() as problems:
        for name, value in given.items():
            with problems.noting():
                parsed[name] = parse(name, value)
    chosen = {name: value for name, value in {**(saved or {}), **parsed}.items() if value is not None or name == "seed"}
    asked = [name for name in parsed if name in chosen]

    candidates = [chosen["method"]] if "method" in asked else [chosen.get("method", METHODS[0]), *METHODS]
    deciding = asked if "method" in chosen else list(chosen)
    method = min(candidates, key=lambda one: sum(bool(unmet(name, chosen | {"method": one})) for name in deciding))
    values = chosen | {"method": method}
    with Problems() as problems:
        for name in asked:
            if need := unmet(name, values):
                now = DECLARED[need.setting].kind.show(_value(need.setting, values))
                problems.add(
                    f"The setting {name} has no effect while {need.setting} is {now}. "
                    f"Leave it out, or change {need.setting}."
                )
    used = {name: value for name, value in values.items() if not unmet(name, values)}
    named = used.keys() - ({"method"} if method != chosen.get("method") else set())
    return Settings(**{name: _value(name, used) for name in DECLARED}, given=frozenset(named))


def unmet(name: str, values: Mapping[str, Any]) -> When | None:
    """Why the setting has no effect beside these values, if it has none."""
    for need in DECLARED[name].needs:
        idle = unmet(need.setting, values)
        value = default(need.setting, values["method"]) if idle else _value(need.setting, values)
        if not need.holds(value):
            return idle or need
    return None


def default(name: str, method: str) -> Any:
    return DECLARED[name].by_method.get(method, DECLARED[name].default)


def _value(name: str, values: Mapping[str, Any]) -> Any:
    return values.get(name, default(name, values["method"]))
