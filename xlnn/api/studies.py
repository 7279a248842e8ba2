"""The studies' results as Python gets them: shown in one line, and not with all their tables."""

from textwrap import shorten

from xlnn.analysis.studies import crossvalidation, explore, importance, search, subsets


class _Brief:
    summary: list[str]

    def __repr__(self) -> str:
        return f"<xlnn {type(self).__name__}: {shorten(' '.join(self.summary), 100)} See {self._members()}.>"

    def _members(self) -> str:
        return ", ".join(vars(self))


class CrossValidation(_Brief, crossvalidation.CrossValidation):
    pass


class Exploration(_Brief, explore.Exploration):
    pass


class Importance(_Brief, importance.Importance):
    def _members(self) -> str:
        return "table, curves, error, rows, summary, notes"


class Search(_Brief, search.Search):
    pass


class Subsets(_Brief, subsets.Subsets):
    pass
