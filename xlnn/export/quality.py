"""How good a model is, in plain words, for somebody who has only its export."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from xlnn.data.coding import Target, Tested
from xlnn.model import Model

_LEAST_GAIN = 0.03


class Figure(NamedTuple):
    """A number in a sentence. The page writes it with its reader's decimal mark."""

    value: float
    decimals: int = 0
    unit: str = ""

    def __str__(self) -> str:
        number = f"{self.value:,.{self.decimals}f}"
        return self.unit + number if len(self.unit) < 2 else f"{number} {self.unit}"


Words = list[str | Figure]


def how_good(model: Model) -> list[Words]:
    """A paragraph for each output."""
    paragraphs = list(_of_classes(model) if model.classes else _of_amounts(model))
    return paragraphs or [["How well it predicts was not recorded. Ask whoever made this file."]]


def decimals_of(target: Target) -> int:
    """As many as give the model's error two digits."""
    return decimals_for(target.tested.rmse if target.tested and target.tested.rmse else target.scale / 10, 2)


def decimals_for(size: float, digits: int) -> int:
    """As many as give `size` that many digits."""
    return max(0, digits - 1 - math.floor(math.log10(abs(size)))) if size else 0


def _of_amounts(model: Model) -> Iterator[Words]:
    for target in model.targets:
        if tested := target.tested:
            yield [
                *_tried_on(tested),
                f"it typically missed {target.name} by ",
                Figure(tested.rmse, decimals_of(target), target.unit),
                " days" if target.kind == "date" else "",
                f". That is {_against_the_average(tested.rmse, tested.deviation)}",
                f" Its likely range held the true value {tested.coverage * 100:.0f} times in 100.",
            ]


def _of_classes(model: Model) -> Iterator[Words]:
    """The probabilities come first, since with a rare class even a guess is nearly always right."""
    if not (tested := [target.tested for target in model.targets if target.tested]):
        return
    error, deviation = math.hypot(*(its.rmse for its in tested)), math.hypot(*(its.deviation for its in tested))
    words = [*_tried_on(tested[0]), f"its probabilities for {model.targets[0].name} were "]
    words.append(_against_the_average(error, deviation))
    if "Accuracy" in model.facts:
        right, guessed = (_percent(model.facts[label]) for label in ("Accuracy", "Accuracy of guessing"))
        words.append(f" Its likeliest answer was right in {right} of them, and the commonest answer in {guessed}.")
    yield words


def _tried_on(tested: Tested) -> Words:
    return ["Tried on ", Figure(tested.rows), f" {'row' if tested.rows == 1 else 'rows'} that it had not seen, "]


def _against_the_average(error: float, deviation: float) -> str:
    if error < (1 - _LEAST_GAIN) * deviation:
        return f"{min(0.99, 1 - error / deviation):.0%} closer than guessing the average."
    return "no better than guessing the average, so do not rely on it."


def _percent(share: str) -> str:
    """Only what is never wrong gets 100%."""
    return "100%" if float(share) == 1 else f"{min(0.99, float(share)):.0%}"
