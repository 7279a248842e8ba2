"""What Optimize is asked: the objective, the constraints and the fixed inputs, read from their settings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from xlnn.analysis.expression.functions import COMPARISONS
from xlnn.analysis.expression.parsed import Call, Expression, Place, reference
from xlnn.analysis.scores import probability_heading
from xlnn.analysis.simulation.columns import expression_result, parse_for, result_columns
from xlnn.arrays import Floats
from xlnn.data.coding import Coding
from xlnn.data.dataset import UNKNOWN
from xlnn.data.new_rows import read_cells
from xlnn.model import Model
from xlnn.problems import Problem, Problems
from xlnn.reading.labels import did_you_mean, heading_key, listed, quoted
from xlnn.settings import Settings

_ITEM = re.compile(r"""(?:"[^"]*"|\[(?:'.|[^\[\]]|\[(?:'.|[^\]])*\])*\]|[^,;\n"(){}])+|.""", re.DOTALL)
"""A run of text without brackets or separators outside its quotes and column names, or one such sign."""
_EXAMPLE = "such as [@Cement]+[@Slag]<=400"


@dataclass(frozen=True)
class Constraint:
    text: str
    expression: Expression
    sign: str | None
    """With one of COMPARISONS, `expression` is the left side less the right. Without, it is 1 where this holds."""


@dataclass(frozen=True)
class Question:
    goal: str | float
    objective: Expression
    constraints: list[Constraint]
    fixed: dict[int, float]
    """By the input's position, its value as in a Dataset."""
    of_class: str | None
    """If the objective is just one class's probability, that class."""


def read_question(model: Model, settings: Settings, x: Floats) -> Question:
    """`x` has some rows, on which each expression is tried."""
    reader, constraints, asked = _Reader(model, x), [], _objective_text(model, settings.objective)
    with Problems() as problems:
        with problems.noting():
            objective = reader.objective(asked)
        for text in _split(settings.constraints or ""):
            with problems.noting():
                constraints += reader.constraints(text)
        fixed = _fixed(model.coding, settings.fixed or "", problems)
    names = model.text_classes.names if model.text_classes else ()
    of_class = next((name for name in names if asked == reference(probability_heading(name))), None)
    return Question(settings.goal, objective, constraints, fixed, of_class)


def _objective_text(model: Model, given: str | None) -> str:
    """As an expression. A class's name stands for its probability."""
    names, classes = [target.name for target in model.targets], model.text_classes
    if classes is None:
        if given is None and len(names) > 1:
            raise Problem(
                f"The model predicts {listed(names)}. Say which to optimize, or how to combine them, in the setting "
                f"objective, such as {reference(names[0])}."
            )
        return given or reference(names[0])
    if given is None and len(names) == 2:
        given = classes.names[classes.of_interest]
    if given is not None and (at := classes.position(given)) >= 0:
        return reference(probability_heading(classes.names[at]))
    if given is None or "[" not in given or given.lstrip("=") == reference(names[0]):
        raise Problem(
            f"{names[0]} is a class, so Optimize works on the probability of one of its classes. Name that class in "
            f"the setting objective: {listed(map(quoted, classes.names), 8)}."
        )
    return given


class _Reader:
    def __init__(self, model: Model, x: Floats) -> None:
        self._model, self._x, self._results = model, x, result_columns(model.targets, model.predict(x))

    def objective(self, text: str) -> Expression:
        expression = self._parsed(text, "objective")
        if not self._gives_numbers(expression):
            raise Problem(f"The objective {text} gives no number for your rows. Correct it.")
        return expression

    def constraints(self, text: str) -> list[Constraint]:
        """One for each part of an AND, since the search needs to know by how much each is missed."""
        whole = self._parsed(text, "constraint")
        if not isinstance(last := whole.row.steps[-1], Call) or not self._gives_numbers(whole):
            raise Problem(f"The constraint {text} is not true or false for a row. Write a comparison, {_EXAMPLE}.")
        if last.function not in (*COMPARISONS, "AND", "OR", "NOT", "IF"):
            raise Problem(f"The constraint {text} compares nothing. Write a comparison, {_EXAMPLE}.")
        return [self._graded(text, part) for part in (_arguments(whole) if last.function == "AND" else [whole])]

    def _graded(self, text: str, expression: Expression) -> Constraint:
        *front, last = expression.row.steps
        if not isinstance(last, Call) or last.function not in COMPARISONS or last.function == "<>":
            return Constraint(text, expression, None)
        left = _arguments(expression)[0].row.steps[-1]
        if isinstance(left, Call) and left.function in COMPARISONS and last.function != "=":
            raise Problem(f"The constraint {text} has two comparisons in a row. Write it as two constraints.")
        difference = replace(expression, row=replace(expression.row, steps=(*front, Call("-", 2))))
        if not self._gives_numbers(difference):
            return Constraint(text, expression, None)
        return Constraint(text, difference, last.function)

    def _parsed(self, text: str, what: str) -> Expression:
        inputs = self._model.coding.inputs
        try:
            expression = parse_for(text, inputs, self._results)
        except Problem as problem:
            raise Problem(f"In the {what} {text[:200]}: {problem}") from None
        if any(isinstance(step, Place) and step.kind != "row" for step in expression.row.steps):
            raise Problem(f"The {what} {text} reads a whole column. Write [@Name], which is one row's value.")
        if why := expression_result(expression, inputs, self._x, self._results).left_because:
            raise Problem(f"xlnn cannot work out the {what} {text}, since {why}. Write it with numbers and columns.")
        return expression

    def _gives_numbers(self, expression: Expression) -> bool:
        result = expression_result(expression, self._model.coding.inputs, self._x, self._results)
        return bool(np.isfinite(result.numbers).any())


def _arguments(expression: Expression) -> list[Expression]:
    """Those of its outermost function or operator."""
    steps, starts = expression.row.steps[:-1], list[int]()
    for at, step in enumerate(steps):
        taken = step.arguments if isinstance(step, Call) else 0
        starts[len(starts) - taken :] = [starts[-taken] if taken else at]
    ends = [*starts[1:], len(steps)]
    return [
        replace(expression, row=replace(expression.row, steps=steps[a:b])) for a, b in zip(starts, ends, strict=True)
    ]


def _split(text: str) -> list[str]:
    """At the commas, semicolons and line breaks that are outside brackets and quotes."""
    items, depth = [""], 0
    for piece in _ITEM.findall(text):
        depth += (piece in "({") - (piece in ")}")
        if piece in ",;\n" and not depth:
            items.append("")
        else:
            items[-1] += piece
    return [item.strip() for item in items if item.strip()]


def _fixed(coding: Coding, text: str, problems: Problems) -> dict[int, float]:
    names, fixed = [item.name for item in coding.inputs], {}
    for name, value in _pairs(text, names):
        column = coding.positions.get(heading_key(name), coding.positions.get(heading_key(name.strip("[@]"))))
        if not value:
            problems.add(f"The setting fixed has no value for {name}. Write it as name=value, such as Age=28.")
        elif column is None:
            problems.add(f"The setting fixed names {name}, which is not an input. {did_you_mean(name, names)}")
        else:
            alone = Coding((coding.inputs[column],), (), fills_gaps=False)
            row = read_cells(alone, [[names[column]], [value.strip('"')]])
            if row.bad[-1]:
                problems.add(f"The setting fixed cannot be used. {row.notes[-1].removeprefix('No prediction. ')}")
            elif coding.inputs[column].kind == "category" and row.x[-1, 0] == UNKNOWN:
                problems.add(
                    f"The setting fixed gives {name} the level {value}, which the table does not have. Correct it."
                )
            fixed[column] = float(row.x[-1, 0])
    return fixed


def _pairs(text: str, names: Sequence[str]) -> list[tuple[str, str]]:
    """A heading or a value may hold a comma, so a pair ends only where the next name and its equals sign follow."""
    name = "|".join([*map(re.escape, sorted(names, key=len, reverse=True)), r"[^,;=\n]+"])
    pair = rf"[\s,;]*({name})\s*(?:=(.*?))?(?:[,;\n](?=\s*(?:{name})\s*=)|[\s,;]*$)"
    return [(name.strip(), value.strip()) for name, value in re.findall(pair, text, re.IGNORECASE)]
