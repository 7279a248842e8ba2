"""The automatic method's coding: the usual one, and for each number a softened copy and linear pieces.

The pieces lie between quantiles (Gorishniy, Rubachev and Babenko 2022).
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from xlnn.arrays import Floats, Ints, Singles
from xlnn.data.coding import CYCLES, FLAGS, Coding, Feature
from xlnn.data.dataset import Rows
from xlnn.data.learn_coding import SOFT_DEVIATIONS, learn_coding, softened
from xlnn.data.splits import NEVER, Folds, folds
from xlnn.model import Member
from xlnn.network.layers import Layer, shortened
from xlnn.output_kind import LINEAR
from xlnn.training.automatic.calendar import helpful_cycles
from xlnn.training.automatic.candidate import Design, Part
from xlnn.training.automatic.efforts import CELLS, Effort, judged_count, piece_count
from xlnn.training.task import Task

_HARMONIC_GAIN = 0.7
_SPARE_KNOTS = 8
"""A column with only a few more distinct values than knots gets a knot at each."""
_SAMPLE, _COARSE_SAMPLE = 200_000, 5_000
_COARSE_COLUMNS = 7
"""With more numbers than this, each gets fewer coarse pieces."""
_CELLS_AT_ONCE = 250_000


@dataclass(frozen=True)
class Coded:
    """The design's column j is (feature j − center[j]) · gain[j], and its rows are `rows`."""

    coding: Coding
    design: Design
    rows: Rows
    center: Floats
    gain: Floats
    trend: int | None
    """The design's column that is the time as it stands, if folds look forward."""
    coarse: Mapping[int, Ints] = field(default_factory=dict)
    """By their number of pieces for each input: the features for a small copy. They may lie beyond the design's."""

    def scaled(self, x: Floats) -> Floats:
        """Rows, as in a Dataset, on the design's scale."""
        return (self.coding.apply(x) - self.center) * self.gain

    def member(self, part: Part, weight: float, into: Layer) -> Member:
        """`part` on the features as they are, and then the linear layer `into`, from its outputs to the model's."""
        layers = list(part.network)
        weights = self.gain[part.uses, None] * layers[0].weights
        if len(layers) > 1:
            weights = shortened(weights)
        layers[0] = Layer(weights, layers[0].bias - self.center[part.uses] @ weights, layers[0].activation)
        layers[-1] = Layer(layers[-1].weights @ into.weights, layers[-1].bias @ into.weights + into.bias, "linear")
        return Member(tuple(layers), part.uses, weight)


def code_rows(task: Task, effort: Effort) -> Coded:
    base = learn_coding(task.inputs, task.training.x, task.settings)
    training, rng = _without_copies(task.training), np.random.default_rng(task.seed)
    x, order = training.x, rng.permutation(len(training))
    numbers, others = list[Feature](), list[Feature]()
    for feature in base.features:
        free = feature.shape == "linear" and base.inputs[feature.input].name not in task.settings.coding
        (numbers if free and _has_three_values(x[:, feature.input]) else others).append(feature)
    sample = order[:_SAMPLE]
    directed = (*task.settings.rises, *task.settings.falls)
    cycling = [feature.input for feature in numbers if base.inputs[feature.input].name not in directed]
    cycles = helpful_cycles(base, cycling, x, training.y, sample)
    others += [feature for cycle in cycles for feature in cycle.basic]
    count = piece_count(effort, len(x), len(numbers), len(others))
    soft = [softened(feature, x[sample, feature.input]) for feature in numbers]
    cut = [_pieces(feature.input, x[sample, feature.input], count) for feature in numbers]
    for basic, harmonics in cycles:
        cut.append(
            (harmonics, np.array([_HARMONIC_GAIN * (wave.scale / basic[0].scale) ** 0.25 for wave in harmonics]))
        )
    pieces = [piece for features, _ in cut for piece in features]
    coding = replace(base, features=(*numbers, *soft, *others, *pieces))
    gain = np.concatenate(
        [np.ones(len(numbers)), np.full(len(soft), SOFT_DEVIATIONS), np.ones(len(others)), *(g for _, g in cut)]
    )
    order, judged, tied = _judged_first(training, order[: CELLS // len(gain)], effort, rng)
    rows = training.take(order)
    soft_at, others_at, pieces_at = np.cumsum([len(numbers), len(soft), len(others)]).tolist()

    coded, center = _centred(coding, rows.x, gain)
    for at in range(others_at, pieces_at):
        # A column's own coding may leave it on any scale.
        if coding.features[at].shape not in (*FLAGS, *CYCLES) and (spread := coded[:, at].std(dtype=float)):
            coded[:, at] /= spread
            gain[at] /= spread
    cycle_of = {feature: at for at, cycle in enumerate(cycles, 1) for feature in (*cycle.basic, *cycle.harmonics)}
    kinds = [
        (feature.input, feature.shape == "missing", at >= pieces_at, cycle_of.get(feature, 0))
        for at, feature in enumerate(coding.features)
    ]
    design = Design(
        coded,
        groups=np.unique(kinds, axis=0, return_inverse=True)[1].ravel(),
        plain=np.r_[:soft_at, others_at:pieces_at],
        smooth=slice(soft_at, pieces_at),
        pieces=slice(others_at if pieces else soft_at, len(gain)),
        judged=judged,
        ranks=_ranks(coding, center, gain, pieces_at),
        weight=None if rows.weight is None else rows.weight / rows.weight.mean(),
        folds=tied,
        looks_forward=tied is not None and rows.time is not None,
        link=task.classes.link if task.classes else LINEAR,
        label=rows.label,
    )
    trend = next((at for at, feature in enumerate(numbers) if base.inputs[feature.input].role == "time"), None)
    if tied is None or rows.time is None or trend is None:
        return Coded(coding, design, rows, center, gain, None)
    of_time = [at for at, kind in enumerate(kinds) if kind[0] == numbers[trend].input and not kind[1] and not kind[3]]
    held = coded[:judged].copy()
    for seen, unseen in tied.pairs():
        held[unseen[:, None], of_time] = coded[seen[rows.time[seen].argmax()], of_time]
    return Coded(coding, replace(design, held_in_time=held), rows, center, gain, trend)


def with_coarse_pieces(coded: Coded, counts: Iterable[int]) -> Coded:
    """With more features: for each count, at most that many pieces for each number that has pieces."""
    features, gains, x = list(coded.coding.features), [coded.gain], coded.rows.x[:_COARSE_SAMPLE]
    pieces = range(coded.design.smooth.stop, len(features))
    harmonics = [at for at in pieces if features[at].shape in CYCLES]
    numbers = list(dict.fromkeys(features[at].input for at in pieces if at not in harmonics))
    coarse = {0: coded.design.positions(coded.design.smooth)}
    for count in sorted(set(counts) - {0}):
        first = len(features)
        for column in numbers:
            # The ends of the whole range, so that the pieces span it.
            values = np.append(x[:, column], [coded.coding.inputs[column].low, coded.coding.inputs[column].high])
            its, gain = _pieces(column, values, min(count, _COARSE_COLUMNS * count // len(numbers)), spare=1)
            features += its
            gains.append(gain)
        coarse[count] = np.r_[coarse[0], harmonics, first : len(features)].astype(np.intp)
    added = replace(coded.coding, features=tuple(features[len(coded.gain) :]))
    center = np.append(coded.center, added.apply(x).mean(axis=0))
    coding = replace(coded.coding, features=tuple(features))
    return replace(coded, coding=coding, center=center, gain=np.concatenate(gains), coarse=coarse)


def _ranks(coding: Coding, center: Floats, gain: Floats, pieces_at: int) -> Singles:
    """A piece's mean is the share of the rows beyond its middle, so the means tell how many rows each piece spans."""
    by_input: dict[int, list[int]] = {}
    for at, feature in enumerate(coding.features[pieces_at:], pieces_at):
        if feature.shape == "linear":
            by_input.setdefault(feature.input, []).append(at)
    ranks = np.zeros((len(gain), len(by_input)), np.float32)
    for number, pieces in enumerate(by_input.values()):
        beyond = np.r_[1, center[pieces], 0]
        ranks[pieces, number] = 12**0.5 * (beyond[:-2] - beyond[2:]) / 2 / gain[pieces]
    return ranks


def _without_copies(rows: Rows) -> Rows:
    """Each row once, and counting for all its copies, so that no fold can part them."""
    if rows.copy_of is None:
        return rows
    _, firsts, kinds = np.unique(rows.copy_of, return_index=True, return_inverse=True)
    weight = np.bincount(kinds, rows.weight).astype(float)
    return replace(rows.take(firsts), weight=weight if np.ptp(weight) else None, copy_of=None)


def _judged_first(rows: Rows, order: Ints, effort: Effort, rng: np.random.Generator) -> tuple[Ints, int, Folds | None]:
    """The order with the judged rows at its start, their number, and their folds if the rows are tied."""
    most = judged_count(effort, rows.label)
    tied = None if rows.time is None and rows.group is None else folds(rows.take(order), effort.tied_folds, rng)
    if tied is None or not len(tied.seen):
        return order, min(len(order), most), None
    moved = np.argsort(tied.of_row == NEVER, kind="stable")
    judged, tied = min(int(np.sum(tied.of_row != NEVER)), most), tied.take(moved)
    tied.of_row[judged:] = NEVER
    return order[moved], judged, tied


def _centred(coding: Coding, x: Floats, gain: Floats) -> tuple[Singles, Floats]:
    """The design's matrix and the features' means, a block at a time, so that it is never whole in double precision."""
    coded, center = np.empty((len(x), len(gain)), np.float32), np.zeros(len(gain))
    step = max(64, _CELLS_AT_ONCE // len(gain))
    for start in range(0, len(x), step):
        block = coding.apply(x[start : start + step])
        center += block.sum(axis=0) / len(x)
        coded[start : start + step] = block * gain
    coded -= (center * gain).astype(np.float32)
    return coded, center


def _has_three_values(values: Floats) -> bool:
    present = values[~np.isnan(values)]
    return bool(len(present) and ((present > present.min()) & (present < present.max())).any())


def _pieces(column: int, values: Floats, count: int, spare: int = _SPARE_KNOTS) -> tuple[list[Feature], Floats]:
    """Each piece rises from 0 to 1 between two knots. Its gain grows with its share of the range.

    The knots crowd towards the ends, so that a few extreme rows get pieces of their own and bend no others.
    """
    values = values[~np.isnan(values)]
    knots = np.unique(values)
    if count < 3 or len(knots) < 2:
        return [], np.zeros(0)
    if len(knots) > count + 1 + min(count, spare):
        even = np.linspace(0, 1, count + 1)
        knots = np.unique(np.quantile(values, even - 0.1 * np.sin(2 * np.pi * even), method="nearest"))
    widths = np.diff(knots)
    features = [
        Feature(column, "linear", *piece, 0.0, 1.0) for piece in zip(knots.tolist(), widths.tolist(), strict=False)
    ]
    return features, 0.75 * (0.5 / len(widths) + 0.5 * widths / widths.sum()) ** 0.25
