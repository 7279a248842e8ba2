"""Seeded models of every form that xlnn can hold, and rows to try them on."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from xlnn.data.coding import Coding, Feature, Input, Target, Tested
from xlnn.data.dataset import UNKNOWN
from xlnn.model import UNLIKE, Intervals, Member, Model, Spread
from xlnn.network.layers import ACTIVATIONS, BELLS, Layer

AWKWARD = (
    "=1+1", "</script>", 'a"b', "x[1]", "50%*", "Größe", "TRUE", "007", "#1", "two\nlines", "long " * 59 + "level",
    "Check", "Inputs", "a?c", "~*", "it's", "a,b", "back\\slash", "<!--", "{x}", "$name", "a  b", "a b", "日本",
    "&amp;", "'''", "__MODEL__", "__proto__",
)  # fmt: skip
PLAIN = tuple(f"{word}{number}" for number in ("", " 2") for word in ("Ash", "Birch", "Cedar", "Elm", "Fir", "Oak"))
LINKS = ("linear", "exp", "sigmoid", "linear", "linear", "softmax", "linear", "tanh", "relu")
OF_CLASSES = LINKS.index("softmax")
"""The seed of a model that gives classes."""


def random_model(seed, words=AWKWARD, pieces=3, members=None, hidden=None, targets=None, **rules):
    """Numbers, a date, a boolean and two categories, in every shape of feature. `rules` go to the Coding.

    Seeds 0 to 11 have every part of a model between them. With `hidden`, the members have plain layers of those sizes.
    """
    rng = np.random.default_rng(seed)
    names = iter(rng.permutation(len(words)).tolist())
    inputs, features = [], []
    for kind in rng.permutation(["number"] * 4 + ["date", "boolean", "category", "category"]).tolist():
        make = _category if kind == "category" else _number
        item, its = make(rng, len(inputs), words[next(names)], kind, words if kind == "category" else pieces)
        inputs.append(item)
        features += its
    features = [features[at] for at in rng.permutation(len(features))]
    drawn = {"fills_gaps": seed % 4 != 3, "averages_unknown": seed % 2 == 1}
    drawn["dash"] = ("refuse", "missing", "zero")[seed % 3]
    if seed % 4 == 2:
        at = [item.kind for item in inputs].index("category")
        inputs[at] = replace(inputs[at], role="group")
    link = LINKS[seed % len(LINKS)]
    if link == "softmax":
        name = words[next(names)]
        outputs = tuple(Target(name, "category", (level,), low=0.0, high=1.0) for level in words[: targets or 3])
    else:
        outputs = tuple(_target(rng, words[next(names)]) for _ in range(targets or 1 + seed % 3))
    chosen = [
        _member(rng, len(features), len(outputs), hidden, all_inputs=at == 0) for at in range(members or 2 + seed % 3)
    ]
    if hidden is None and len(chosen) > 1:
        chosen[-1] = radial_member(rng, len(features), len(outputs), list(BELLS)[seed % 3], bare=seed % 4 == 1)
    if len(chosen) > 1 and seed % 2 == 0:
        chosen[1] = replace(chosen[1], gate=int(rng.integers(len(features))))
    facts = {"Method": "automatic", "Seed": str(seed)}
    coding = Coding(tuple(inputs), tuple(features), **drawn | rules)
    model = Model(coding, outputs, tuple(chosen), _intervals(rng, len(features), len(outputs), seed), facts, link)
    return _bounded(replace(model, typical=random_rows(model, seed, 5) if seed % 3 else None), seed)


def radial_member(rng, features, outputs, bell, neurons=7, axes=3, bare=False):
    """Linear, radial and linear layers. A `bare` one starts with the radial layer."""
    passed = int(rng.integers(0, 3))
    uses = rng.permutation(features)[: axes + passed if bare else rng.integers(1, features)]
    network = (
        _layer(rng, len(uses), axes + passed, "linear"),
        Layer(rng.normal(0, 0.7, (axes, neurons)), rng.uniform(0.2, 3, neurons) / axes, bell),
        _layer(rng, neurons + passed, outputs, "linear"),
    )
    return Member(network[1:] if bare else network, uses, rng.uniform(0.3, 0.9))


def random_rows(model, seed, count=24):
    """As in a Dataset. The first row is whole; others have gaps, unknown levels and values out of range."""
    rng = np.random.default_rng(seed)
    x = np.empty((count, len(model.coding.inputs)))
    for column, item in enumerate(model.coding.inputs):
        reach = item.high - item.low
        if item.kind == "category":
            x[:, column] = rng.integers(0, len(item.levels), count)
            x[1:, column][rng.random(count - 1) < 0.08] = UNKNOWN
        elif item.kind == "boolean":
            x[:, column] = rng.integers(0, 2, count)
        else:
            x[:, column] = rng.uniform(item.low - reach / 4, item.high + reach / 4, count).round(_decimals(item.kind))
    x[1:][rng.random(x[1:].shape) < 0.05] = np.nan
    return x


def cells_of(model, x):
    """The rows as a user would hold them: levels as text, TRUE and FALSE, day counts, and None for a gap."""

    def cell(item, value):
        if math.isnan(value):
            return None
        if item.kind == "category":
            return "never seen" if value == UNKNOWN else item.levels[int(value)]
        return bool(value) if item.kind == "boolean" else value

    return [[cell(*pair) for pair in zip(model.coding.inputs, row, strict=True)] for row in x.tolist()]


def assert_same(found, expected):
    """To 1e-9, with NaN in the same places."""
    np.testing.assert_allclose(np.array(found, dtype=float), expected, rtol=1e-9, atol=1e-9)


def _decimals(kind):
    return 0 if kind == "date" else 3


def _number(rng, column, name, kind, pieces):
    low = {"date": 44000.0, "boolean": 0.0}.get(kind, round(rng.normal(0, 20), 3))
    high = low + {"date": 900.0, "boolean": 1.0}.get(kind, round(rng.uniform(1, 50), 3))
    middle, reach = rng.uniform(low, high), high - low
    knots = np.sort(rng.uniform(low, high, pieces + 1)).tolist()
    features = [Feature(column, "linear", middle, reach / 3), Feature(column, "missing")]
    for at in range(pieces):
        bounds = (0.0 if at else -math.inf), (1.0 if at < pieces - 1 else math.inf)
        features.append(Feature(column, "linear", knots[at], max(knots[at + 1] - knots[at], reach / 20), *bounds))
    features += [
        Feature(column, shape, round(middle, _decimals(kind)), reach / 4)
        for shape in ("asinh", "logistic", "at_most", "at_least", "unit_l1", "unit_l2")
        if rng.random() < 0.5
    ]
    if kind == "date":
        features += [Feature(column, "sine", middle, 365.25), Feature(column, "weekday", 44400.0 + rng.integers(7))]
    item = Input(name, kind, (), round(middle, _decimals(kind)), low, high, mean=middle, deviation=reach / 4)
    if kind == "number" and rng.random() < 0.5:
        item = replace(item, unit="€", gap_codes=(-999.0, "not\nknown"))
    return replace(item, role="time" if kind == "date" else ""), features


def _category(rng, column, name, kind, words):
    levels = tuple(sorted(words[at] for at in rng.choice(len(words), rng.integers(3, 10), replace=False)))
    trained = rng.random(len(levels) + 1) < 0.8
    trained[:2] = True
    numbers = np.where(trained, np.cumsum(trained), 0).tolist()
    count = int(trained.sum())
    features = [Feature(column, "level", number + 1.0, average=1 / count) for number in range(count)]
    if rng.random() < 0.5:
        digits = range((count - 1).bit_length())
        features = [Feature(column, "bit", 1.0, 2.0**digit, average=rng.random()) for digit in digits]
    return Input(name, kind, levels, float(numbers[-1]), numbers=tuple(numbers[:-1])), features


def _member(rng, features, outputs, hidden, all_inputs):
    uses = np.arange(features) if all_inputs else rng.permutation(features)[: rng.integers(1, features)]
    sizes = [len(uses), *(rng.integers(1, 6, rng.integers(0, 3)) if hidden is None else hidden), outputs]
    network = tuple(_layer(rng, *size, rng.choice(list(ACTIVATIONS)).item()) for size in pairwise(sizes))
    return Member(network, uses, rng.uniform(0.1, 0.6))


def _layer(rng, incoming, neurons, activation):
    return Layer(rng.normal(0, 0.5 / math.sqrt(incoming), (incoming, neurons)), rng.normal(0, 0.3, neurons), activation)


def _target(rng, name):
    target = Target(name, "number", (), rng.normal(50, 20), rng.uniform(1, 9))
    if rng.random() < 0.5:
        return target
    return replace(target, tested=Tested(40, *rng.random(4).tolist()), unit="$", gap_codes=(-1.0,))


def _intervals(rng, features, outputs, seed):
    """A plain spread, and for most seeds a novelty and a spread with a gate."""

    def spread(member, is_novelty=False):
        return Spread(member, *np.cumsum(rng.uniform(0.1, 1, (2, 3, outputs)), axis=1), is_novelty)

    def sized():
        uses = np.append(rng.permutation(features)[:5], features + np.arange(outputs))
        return Member((_layer(rng, len(uses), 3, "tanh"), _layer(rng, 3, outputs, "exp")), uses)

    spreads = [spread(sized())]
    if seed % 4 != 3:
        near = radial_member(rng, features, 1, list(BELLS)[seed // 2 % 3])
        ending = (_layer(rng, 1, 2, "relu"), _layer(rng, 2, 1, "exp"), _layer(rng, 1, outputs, "linear"))
        spreads.append(spread(Member((*near.network, *ending), near.uses), is_novelty=True))
    if seed % 3 == 1:
        spreads.append(spread(replace(sized(), gate=int(rng.integers(features)), weight=0.1)))
    return Intervals(np.array([0.5, 0.8, 0.99]), tuple(spreads))


def _bounded(model, seed):
    """With limits that some random rows' predictions reach, and a novelty by which half of the rows are unlike."""
    x = random_rows(model, seed)
    coded = model.coding.apply(x)
    for spread in model.intervals.spreads:
        if spread.is_novelty:
            spread.member.network[-1].bias[:] += UNLIKE + 1e-6 - np.median(spread.member(coded), axis=0)
    if model.link == "softmax" or seed % 4 == 0:
        return model
    lows, highs = np.nanquantile(model.predict(x), [0.15, 0.85], axis=0).tolist()
    targets = (
        replace(target, low=low, high=high if seed % 4 > 1 else math.inf)
        for target, low, high in zip(model.targets, lows, highs, strict=True)
    )
    return replace(model, targets=tuple(targets))
