"""Seeded models of every form that xlnn can hold, and rows to try them on."""

import math
from itertools import pairwise

import numpy as np

from xlnn.data.coding import Coding, Feature, Input, Target
from xlnn.data.dataset import UNKNOWN
from xlnn.model import Intervals, Member, Model, Spread
from xlnn.network.layers import ACTIVATIONS, Layer

AWKWARD = (
    "=1+1", "</script>", 'a"b', "x[1]", "50%*", "Größe", "TRUE", "007", "#1", "two\nlines", "long " * 59 + "level",
    "Check", "Inputs", "a?c", "~*", "it's", "a,b", "back\\slash", "<!--", "{x}", "$name", "a  b", "a b", "日本",
    "&amp;", "'''", "__MODEL__", "__proto__",
)  # fmt: skip
PLAIN = tuple(f"{word}{number}" for number in ("", " 2") for word in ("Ash", "Birch", "Cedar", "Elm", "Fir", "Oak"))


def random_model(seed, words=AWKWARD, pieces=3, members=None, hidden=None, targets=None, **rules):
    """Numbers, a date, a boolean and two categories, in every shape of feature. `rules` go to the Coding."""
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
    outputs = tuple(
        Target(words[next(names)], "number", (), rng.normal(50, 20), rng.uniform(1, 9))
        for _ in range(targets or 1 + seed % 3)
    )
    chosen = tuple(
        _member(rng, len(features), len(outputs), hidden, all_inputs=at == 0) for at in range(members or 2 + seed % 3)
    )
    spread = _member(rng, len(features) + len(outputs), len(outputs), (), False)
    spread = Member((spread.network[0]._replace(activation="exp"),), spread.uses)
    multipliers = np.cumsum(rng.uniform(0.1, 1, (3, len(outputs))), axis=0)
    intervals = Intervals(np.array([0.5, 0.9, 0.99]), (Spread(spread, multipliers, multipliers),))
    facts = {"Method": "automatic", "Seed": str(seed)}
    return Model(Coding(tuple(inputs), tuple(features), **drawn | rules), outputs, chosen, intervals, facts)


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
    return Input(name, kind, (), round(middle, _decimals(kind)), low, high), features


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
    network = tuple(
        Layer(
            rng.normal(0, 0.5 / math.sqrt(incoming), (incoming, neurons)),
            rng.normal(0, 0.3, neurons),
            rng.choice(list(ACTIVATIONS)).item(),
        )
        for incoming, neurons in pairwise(sizes)
    )
    return Member(network, uses, rng.uniform(0.1, 0.6))
