"""The one error and the one warning that users see."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from xlnn.address import Area

OUT_OF_MEMORY = "There is not enough memory for this. Close other programs, or use fewer rows or columns."


class Problem(ValueError):
    """Something that the user can mend. The message names the cause and says what to do; Excel selects `cell`."""

    def __init__(self, message: str, cell: "Area | None" = None) -> None:
        super().__init__(message)
        self.cell = cell


class CannotSave(Problem):
    """Saving under another name would mend it. Each door has its own way to give that name."""


class Notice(UserWarning):
    """What a Python user should know of a result that has no place for notes."""


class Problems:
    """Gathers the problems of one run, and raises them together at the end of its `with` block."""

    MOST_SHOWN = 12

    def __init__(self) -> None:
        self.found: list[Problem] = []

    def add(self, message: str, cell: "Area | None" = None) -> None:
        self.found.append(Problem(message, cell))

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Keep a problem that the block raises, and go on after the block."""
        try:
            yield
        except _Several as several:
            self.found += several.problems
        except Problem as problem:
            self.found.append(problem)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is not None and not isinstance(error, Problem):
            return
        if error is not None:
            self.found += error.problems if isinstance(error, _Several) else [error]
        distinct = list({str(problem): problem for problem in self.found}.values())
        if distinct:
            raise distinct[0] if len(distinct) == 1 else _Several(distinct) from None


class _Several(Problem):
    def __init__(self, problems: list[Problem]) -> None:
        lines = [f"There are {len(problems)} things to mend:"]
        lines += [f"- {problem}" for problem in problems[: Problems.MOST_SHOWN]]
        if len(problems) > Problems.MOST_SHOWN:
            lines.append(f"- and {len(problems) - Problems.MOST_SHOWN} more.")
        super().__init__("\n".join(lines), next((problem.cell for problem in problems if problem.cell), None))
        self.problems = problems

    def __reduce__(self) -> tuple[type, tuple[list[Problem]]]:
        return _Several, (self.problems,)
