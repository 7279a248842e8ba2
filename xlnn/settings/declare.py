"""What the declaration of one setting holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from xlnn.settings.kinds import Kind

Value = TypeVar("Value")


@dataclass(frozen=True)
class When:
    """A setting counts only while `setting` has one of `values` (or, with `unless`, none of them)."""

    setting: str
    values: tuple[object, ...]
    unless: bool = False

    def holds(self, value: object) -> bool:
        return (value in self.values) != self.unless


def when(setting: str, *values: object) -> When:
    return When(setting, values)


def unless(setting: str, *values: object) -> When:
    return When(setting, values, unless=True)


@dataclass(frozen=True)
class Declaration:
    label: str
    """What NN_Setup calls it, in plain English."""
    default: Any
    kind: Kind
    group: str
    help: str
    needs: tuple[When, ...]
    by_method: Mapping[str, Any]
    """The defaults of the methods that have their own."""
    on_sheet: bool
    """Whether NN_Setup has a row for it. The others are in its table of columns, or are for one command only."""


@dataclass(frozen=True)
class Group:
    """Declares the settings of one group: `runs: int = training("Label", 1, Whole(1), "Help.", needs...)`."""

    name: str

    def __call__(
        self,
        label: str,
        default: Value,
        kind: Kind,
        help: str,
        *needs: When,
        by_method: Mapping[str, Value] | None = None,
        on_sheet: bool = True,
    ) -> Value:
        declaration = Declaration(label, default, kind, self.name, help, needs, by_method or {}, on_sheet)
        return field(default_factory=lambda: default, metadata={"declaration": declaration})
