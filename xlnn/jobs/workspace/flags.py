"""How the settings that a job is given, as flags or keywords, go together with those of the setup sheet."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from xlnn.data.names import DIRECTIONS
from xlnn.data.roles import role_settings
from xlnn.reading.labels import listed
from xlnn.report.setup.contents import PER_COLUMN, Setup
from xlnn.settings import DECLARED, Settings, choose, parse, unmet


def lay_over(flags: Mapping[str, object], saved: Setup) -> Settings:
    """Whatever concerns single columns is only as the flags give it, since the sheet's names need the table."""
    values = {key: value for key, value in saved.values.items() if key not in PER_COLUMN}
    if names_another_sheet(flags, saved):
        values.pop("range", None)
    # The role partition decides whether the other partition settings count.
    settings = choose(flags, values | {"partition_column": role_settings(saved.roles)["partition_column"]})
    return settings if "partition_column" in flags else replace(settings, partition_column=None)


def names_another_sheet(flags: Mapping[str, object], saved: Setup) -> bool:
    return "sheet" in flags and str(flags["sheet"]).casefold() != saved.values.get("sheet", "").casefold()


def with_flags(setup: Setup, flags: Mapping[str, object]) -> Setup:
    """With the flags that have a row of their own."""
    return setup.changed({key: parse(key, value) for key, value in flags.items() if DECLARED[key].on_sheet})


def saved_notes(flags: Collection[str], saved: Setup, used: Settings, sheet: str, unseen: bool) -> list[str]:
    """Which values of the setup sheet were passed over and, if the user may not have it in view, which counted."""
    own = {key: value for key, value in saved.choices().items() if key not in ("sheet", "range", "method", *flags)}
    idle = [key for key in own if key not in used.given and key not in PER_COLUMN]
    kept = [f"{key} {DECLARED[key].kind.show(value) or 'blank'}" for key, value in own.items() if key not in idle]
    if not unmet(DIRECTIONS[0], {"method": used.method}) and not set(DIRECTIONS).intersection(flags):
        kept += [f"{direction} {name}" for name, direction in saved.directions.items()]
    if "method" not in flags and used.method == saved.choices().get("method"):
        kept.append(f"method {used.method}")
    notes = [f"These are grey on {sheet}, and had no effect: {listed(idle, 10)}."] if idle else []
    if kept and unseen:
        notes.append(f"Kept from {sheet}: {listed(kept, 10)}.")
    return notes
