"""Small copies of the best blend, each with what it would cost.

A copy that differs from the blend by d, on rows that it was not shown, turns an error of e into about √(e² + d²). For
classes, it adds its divergence from the blend to the log loss.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from xlnn.arrays import Floats, Ints
from xlnn.network.layers import Layer, forward
from xlnn.output_kind import LINEAR
from xlnn.training.automatic.candidate import Option, Watch, as_target
from xlnn.training.automatic.design import Coded
from xlnn.training.automatic.imitate import CopyPlan, imitation
from xlnn.training.automatic.made_rows import RowMaker

_CHECKED_ROWS = 2_000
_ROWS_AT_ONCE, _MOST_CELLS = 500, 30_000_000
_ON_REAL_ROWS = 1.15
"""A copy strays about this much more on real new rows than on made ones."""
_SLIGHT_LOSS = 0.05


class Copier:
    """The made rows, with what the blend says of them, serve one copy after another."""

    def __init__(self, coded: Coded, y: Floats, best: Option, signs: Floats, rng: np.random.Generator) -> None:
        self._coded, self._y, self._best, self._signs, self._rng = coded, y, best, signs, rng
        self._error = max(coded.design.loss(best.held_out, y), 1e-300)
        self._columns = np.unique(np.concatenate(list(coded.coarse.values())))
        self._x, self._said = np.empty((0, len(self._columns)), np.float32), best.held_out[:0]

    def copy(self, plan: CopyPlan, uses: Ints, watch: Watch) -> Option:
        """It has the blend's out-of-fold predictions, until `with_errors` gives it its own."""
        self._make(_CHECKED_ROWS + min(plan.rows, _MOST_CELLS // len(self._columns)), watch)
        x, said = self._x.take(np.searchsorted(self._columns, uses), axis=1), self._said
        design, signs = self._coded.design, self._signs[uses]
        parts = imitation(x[_CHECKED_ROWS:], said[_CHECKED_ROWS:], uses, signs, plan, design.link, self._rng, watch)
        checked = np.sum([forward(part.network, x[:_CHECKED_ROWS].astype(float)) for part in parts], axis=0)
        said, mean = said[:_CHECKED_ROWS], design.link.mean(said[:_CHECKED_ROWS])
        added = design.link.losses(as_target(checked), mean) - design.link.losses(said, mean)
        distance = _ON_REAL_ROWS**2 * float(added.mean())
        name = f"a network of {sum(plan.hidden)} hidden neurons" if plan.hidden else "a curve for each input"
        loss = design.share_of_error(distance, self._error)
        return Option(
            f"{name}, which imitates the best blend", [(part, 1.0) for part in parts], self._best.held_out, loss
        )

    def with_errors(self, copy: Option) -> Option:
        """The blend's errors, grown by the copy's loss. If that is large, they grow where the copy strays."""
        design = self._coded.design
        if design.link is not LINEAR:
            return copy._replace(held_out=copy.held_out + self._strays(copy)) if copy.loss > _SLIGHT_LOSS else copy
        y = self._y[: design.judged]
        errors, wanted = self._best.held_out - y, self._error * (1 + copy.loss) ** 2
        if copy.loss > _SLIGHT_LOSS:
            strays = self._strays(copy)
            errors = errors + strays * np.sqrt((wanted - self._error) / (np.mean(strays**2) + 1e-300))
        return copy._replace(held_out=y + errors * np.sqrt(wanted / (design.loss(y + errors, y) + 1e-300)))

    def _strays(self, copy: Option) -> Floats:
        x = self._coded.scaled(self._coded.rows.x[: self._coded.design.judged])
        return copy.predict(x) - self._best.predict(x)

    def _make(self, rows: int, watch: Watch) -> None:
        xs, said = [self._x], [self._said]
        for done in range(len(self._said), rows, _ROWS_AT_ONCE):
            if done > 2 * _CHECKED_ROWS and not watch.goes_on():
                break
            made = self._maker(_ROWS_AT_ONCE)
            xs.append(made.take(self._columns, axis=1).astype(np.float32))
            said.append(self._teacher(made))
        self._x, self._said = np.vstack(xs), np.concatenate(said)

    @cached_property
    def _maker(self) -> RowMaker:
        return RowMaker(self._coded, self._rng)

    @cached_property
    def _teacher(self) -> Callable[[Floats], Floats]:
        """The blend in single precision, which is three times as fast, unless its rounding would matter."""

        def single(values: Floats) -> Any:
            return values.astype(np.float32)

        parts = [
            (tuple(Layer(single(w), single(b), name) for w, b, name in part.network), part.uses, share)
            for part, share in self._best.parts
        ]

        def quick(x: Floats) -> Floats:
            x = single(x)
            outputs = sum(share * forward(network, x[:, uses]) for network, uses, share in parts)
            return as_target(np.asarray(outputs, float))

        x = self._maker(200)
        return quick if np.mean((quick(x) - self._best.predict(x)) ** 2) < 1e-4 * self._error else self._best.predict
