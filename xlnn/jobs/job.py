"""What the ribbon, the command and Python need to know of a job, and what a job gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from textwrap import shorten
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from xlnn.hosts.host import Host
    from xlnn.jobs.workspace import Imported


@dataclass(frozen=True, repr=False)
class Outcome:
    sheets: list[str]
    """The names of the sheets written, the one to open first."""
    summary: list[str] = field(default_factory=list)
    """The result in a few sentences."""
    notes: list[str] = field(default_factory=list)
    figures: Mapping[str, object] = field(default_factory=dict)
    """What --json prints beside the sheets and notes."""

    def __repr__(self) -> str:
        return f"<xlnn Outcome: {shorten(' '.join(self.summary), 100)} See sheets, summary, notes and figures.>"


class Button(NamedTuple):
    group: str
    """Model, Predict or Study."""
    label: str
    key: str
    icon: str
    """The name of one of Office's own."""
    tip: str
    is_large: bool = False
    """For the few that most people press."""


@dataclass(frozen=True)
class Job:
    name: str
    """The command, and the function that does the work in the module of the same name."""
    help: str
    uses: tuple[str, ...]
    """Its settings, the most useful first. It refuses the others, and its help leaves them out."""
    button: Button | None = None
    usage: str = "BOOK"
    """The command's arguments. DATA may also be a text file, and BOOK... is one or more workbooks."""
    needs_setup: bool = False
    """Whether its button runs Set Up instead, in a workbook without a setup sheet."""
    renews: tuple[str, ...] = ()
    """The result sheets of a job that can take long, so that a protected one is refused at the start."""
    module: str | None = None
    """Where the function is, if it has no module of its own."""

    @property
    def takes_data(self) -> bool:
        return self.usage.startswith("DATA")

    @property
    def settings(self) -> tuple[str, ...]:
        """What it takes when it works on a saved file."""
        return (*self.uses, "overwrite")

    def __call__(self, host: "Host", given: Mapping[str, object], *imported: "Imported") -> Outcome:
        """`given` is laid over the setup sheet. The module is imported now, so no job waits for another's libraries."""
        from xlnn.parallel import on_one_thread

        function = getattr(import_module(f"{__package__}.{self.module or self.name}"), self.name)
        outcome: Outcome = on_one_thread(function, host, given, *imported)
        return outcome
