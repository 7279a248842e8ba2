import math
import os
import subprocess
import sys
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xlnn.network.adam import Adam
from xlnn.network.architecture import Architecture
from xlnn.network.backprop import backprop
from xlnn.network.gradients import errors_and_gradient
from xlnn.network.layers import forward
from xlnn.network.steps import rate
from xlnn.settings import choose

LINE = Architecture((1, 1))


def after(epochs, architecture, w, x, y, **given):
    settings = choose({"method": "backprop", "order": "original", "error_tolerance": 0} | given)
    *_, last = islice(
        backprop(architecture, np.array(w, float), np.array(x, float), np.array(y, float), settings), epochs
    )
    return last


def test_two_steps_worked_out_with_plain_numbers():
    (u, v, b, w, c), steps = (0.7, -0.8, -0.5, 0.4, 0.1), [0] * 5
    records = [((0.3, 0.2), 1.0), ((-1.0, 0.5), 0.0)]
    for (p, q), target in records:
        h = 1 / (1 + math.exp(-(u * p + v * q + b)))
        o = 1 / (1 + math.exp(-(w * h + c)))
        out = (o - target) * o * (1 - o)
        back = out * w * h * (1 - h)
        slopes = (back * p, back * q, back, out * h, out)
        steps = [0.6 * step - 0.5 * slope for step, slope in zip(steps, slopes, strict=True)]
        u, v, b, w, c = (weight + step for weight, step in zip((u, v, b, w, c), steps, strict=True))
    x, y = [inputs for inputs, _ in records], [[target] for _, target in records]
    architecture = Architecture((2, 1, 1), "sigmoid", "sigmoid")
    epoch = after(1, architecture, [0.7, -0.8, -0.5, 0.4, 0.1], x, y, learning_rate=0.5, weight_decay=0.1)
    assert epoch.weights == pytest.approx([0.9 * u, 0.9 * v, b, 0.9 * w, c], abs=1e-14)


@given(
    st.lists(st.integers(1, 19), min_size=2, max_size=5),
    st.sampled_from(["sigmoid", "tanh", "relu", "linear"]),
    st.sampled_from(["linear", "sigmoid", "tanh", "softmax", "exp"]),
    st.booleans(),
    st.booleans(),
)
def test_the_compiled_loop_equals_plain_numpy(sizes, hidden, output, hidden_bias, output_bias):
    assert_compiled_loop_is_right(Architecture(tuple(sizes), hidden, output, hidden_bias, output_bias))


def test_the_compiled_loop_takes_the_layers_of_an_automatic_model():
    assert_compiled_loop_is_right(Architecture((3, 9, 2, 1, 1), ("exp", "relu", "exp")))


def assert_compiled_loop_is_right(architecture):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(6, architecture.sizes[0])), rng.uniform(size=(6, architecture.sizes[-1]))
    w = rng.normal(0, 0.15, architecture.count)
    epoch, step = after(2, architecture, w, x, y, learning_rate=0.01), 0
    for row in [*range(6)] * 2:
        step = 0.6 * step - 0.01 * errors_and_gradient(architecture, architecture.network(w), x[[row]], y[[row]])[1]
        w = w + step
    assert epoch.weights == pytest.approx(w, abs=1e-11)
    assert epoch.errors == pytest.approx(forward(architecture.network(w), x) - y, abs=1e-11)


@pytest.mark.parametrize("output", ["linear", "sigmoid", "softmax"])
def test_without_numba_the_records_give_the_same_weights(monkeypatch, output):
    rng, architecture = np.random.default_rng(0), Architecture((3, 9, 2), "tanh", output)
    start = architecture, rng.normal(0, 0.3, architecture.count), rng.normal(size=(40, 3)), rng.uniform(size=(40, 2))
    given = {"order": "random", "error_tolerance": 0.2, "weight_decay": 0.01}
    compiled = after(3, *start, **given)
    for module in "numba", "xlnn.network.per_record":
        monkeypatch.setitem(sys.modules, module, None)
    plain = after(3, *start, **given)
    assert plain.weights == pytest.approx(compiled.weights, abs=1e-11)
    assert plain.errors == pytest.approx(compiled.errors, abs=1e-11)


def test_the_compiled_sigmoid_is_exact_over_its_whole_range():
    z = np.append(np.linspace(-60, 60, 2401), [-1e300, 1e300])[:, None]
    epoch = after(1, Architecture((1, 1), output_activation="sigmoid"), [1, 0], z, 0 * z, error_tolerance=2)
    assert epoch.errors == pytest.approx(0.5 + 0.5 * np.tanh(z / 2), abs=1e-14)


@pytest.mark.parametrize("batch_size", [1, 2])
def test_a_record_within_the_tolerance_moves_nothing_even_by_momentum(batch_size):
    x, y = [[1]] * 2 * batch_size, [[1]] * batch_size + [[0.25]] * batch_size
    epoch = after(1, LINE, [0, 0], x, y, error_tolerance=0.06, batch_size=batch_size)
    assert epoch.weights == pytest.approx([0.1, 0.1])


def test_a_batch_takes_the_mean_gradient():
    epoch = after(1, LINE, [0, 0], [[1], [2], [3]], [[2], [4], [6]], batch_size="all")
    assert epoch.weights == pytest.approx([0.1 * 28 / 3, 0.1 * 4])


def test_the_order_of_the_rows_follows_its_own_seed():
    x = np.linspace(-1, 1, 30)[:, None]
    ends = [after(2, LINE, [0, 0], x, x**2, order="random", order_seed=seed).weights.tolist() for seed in (1, 1, 2)]
    assert ends[0] == ends[1] != ends[2]


def test_the_rate_falls_in_steps_to_its_floor():
    falling = {"learning_rate": 0.8, "rate_decrement": 0.5, "epochs_per_decrement": 2, "min_learning_rate": 0.15}
    assert [rate(choose(falling), done) for done in range(8)] == [0.8, 0.8, 0.4, 0.4, 0.2, 0.2, 0.15, 0.15]
    stopped = after(5, LINE, [0, 0], [[1]], [[1]], rate_decrement=1, momentum=0)
    assert stopped.weights == pytest.approx([0.1, 0.1])


def test_adam_follows_the_published_update():
    w, expected, m, v = np.zeros(4), np.zeros(4), 0, 0
    adam = Adam(w)
    for t, slope in enumerate(np.random.default_rng(0).normal(size=(70, 4)), 1):
        adam.step(w, slope, 0.1)
        m, v = 0.9 * m + 0.1 * slope, 0.999 * v + 0.001 * slope**2
        expected -= 0.1 * m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
    assert w == pytest.approx(expected, abs=1e-12)


def test_the_loop_compiles_where_no_cache_can_be_written(tmp_path):
    pytest.importorskip("numba")
    (tmp_path / "file").touch()
    nowhere = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "x"),
    }
    program = "from xlnn.network.per_record import _sigmoid as s; print(s(0.0), s.stats.cache_path)"
    done = subprocess.run(
        [sys.executable, "-c", program], env=os.environ | nowhere, capture_output=True, text=True, check=True
    )
    assert done.stdout.split() == ["0.5", "None"]
