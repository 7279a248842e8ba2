"""The automatic method as a whole: what it learns, what it never looks at, and how it ends."""

import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import xlnn
from xlnn import limits, parallel
from xlnn.data.dataset import Rows, Variable
from xlnn.settings import choose
from xlnn.training.automatic import design, search
from xlnn.training.fit import train
from xlnn.training.task import Task


def task_of(x, y, **given):
    y = y.reshape(len(x), -1)
    inputs, targets = (tuple(Variable(f"{n}{at}") for at in range(a.shape[1])) for n, a in (("x", x), ("y", y)))
    return Task(inputs, targets, Rows(x, y), choose(given), 1)


def error_of(x, y, rows, **given):
    """The RMSE on the rest, after training on the first `rows`."""
    model = train(task_of(x[:rows], y[:rows], **given)).model
    return np.sqrt(np.mean((model.predict(x[rows:]) - y[rows:].reshape(len(x) - rows, -1)) ** 2, axis=0)).squeeze()


def ridge_error(x, y, rows):
    from sklearn.linear_model import RidgeCV

    predicted = RidgeCV(np.logspace(-3, 3, 13)).fit(x[:rows], y[:rows]).predict(x[rows:])
    return np.sqrt(np.mean((predicted - y[rows:]) ** 2))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def curved(rng):
    x = rng.uniform(-2, 2, (600, 3))
    return x, np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + rng.normal(0, 0.1, 600)


@pytest.mark.parametrize(("effort", "most"), [("quick", 0.16), ("standard", 0.13), ("thorough", 0.13)])
def test_each_effort_comes_near_the_noise(curved, effort, most):
    assert error_of(*curved, 250, effort=effort) < most


def test_a_table_too_long_for_radial_networks(rng):
    x = rng.uniform(-2, 2, (8000, 3))
    y = np.sign(x[:, 0]) + x[:, 1] * x[:, 2] + rng.normal(0, 0.3, 8000)
    assert error_of(x, y, 7000, effort="quick") < 0.42


@pytest.mark.parametrize(("rows", "inputs"), [(15, 1), (15, 8), (40, 60), (100, 5)])
def test_it_is_not_clearly_worse_than_ridge_where_a_line_is_the_truth(rng, rows, inputs):
    ratios = []
    for _ in range(5):
        x = rng.normal(size=(rows + 300, inputs))
        y = x @ rng.normal(size=inputs) / inputs**0.5 + rng.normal(size=len(x))
        ratios.append(error_of(x, y, rows) / ridge_error(x, y, rows))
    assert np.mean(ratios) < 1.08


def test_two_thousand_inputs(rng):
    x = rng.normal(size=(400, 20)) @ rng.normal(size=(20, 2000)) / 20**0.5 + rng.normal(size=(400, 2000))
    y = x[:, :50].mean(axis=1) + rng.normal(0, 0.05, 400)
    assert error_of(x, y, 150, effort="quick") < 1.05 * ridge_error(x, y, 150)


def test_a_few_inputs_are_found_among_very_many_but_not_in_pure_noise(rng):
    x, noise = rng.normal(size=(400, 500)), rng.normal(0, 0.3, 400)
    assert error_of(x, x[:, 10:13].sum(axis=1) + noise, 150, effort="quick") < 0.4
    tried = {row[0]: row[1] for row in train(task_of(x[:150], noise[:150], effort="quick")).listings[0].rows}
    assert tried["Line, on few inputs"] > 0.97 * noise[:150].std()


def test_an_exact_line_is_found_exactly_and_runs_on(rng):
    x = rng.normal(size=(50, 2))
    model = train(task_of(x, 3 * x[:, 0] - x[:, 1] + 7)).model
    assert model.predict(np.array([[100.0, 1.0]])).item() == pytest.approx(306, rel=1e-5)


def test_a_skewed_target_is_learned_as_a_logarithm(rng):
    x = rng.normal(size=(200, 3))
    trained = train(task_of(x, np.exp(x.sum(axis=1) / 2 + rng.normal(0, 0.05, 200)), effort="quick"))
    assert sum(row[2] for row in trained.listings[0].rows if "log output" in row[0]) > 0.9


def test_wild_inputs_spoil_neither_training_nor_prediction(curved):
    x, y = curved
    x[[3, 4], 0] = 1e9, -1e7
    assert error_of(x, y, 300) < 0.3
    model = train(task_of(x[5:300], y[5:300], effort="quick")).model
    assert np.isfinite([model.predict(x[3:5]), *model.interval(x[3:5], 0.9)]).all()


@pytest.mark.parametrize("rows", [2, 3, 11, 12, 40])
@pytest.mark.parametrize("kind", ["constant target", "constant inputs", "flags", "copies", "huge", "one odd target"])
def test_degenerate_tables_give_finite_predictions_and_intervals(rng, rows, kind):
    x, y = rng.normal(size=(rows, 2)), rng.normal(size=rows)
    x, y = {
        "constant target": (x, np.full(rows, 0.1)),
        "constant inputs": (np.ones_like(x), y),
        "flags": (1.0 * (x[:, :1] > 0), y),
        "copies": (x[np.arange(rows) % 2], y[np.arange(rows) % 2]),
        "huge": (1e15 + 1e9 * x, 1e-12 * y),
        "one odd target": (x, np.eye(rows)[0]),
    }[kind]
    model = train(task_of(x, y)).model
    lower, upper = model.interval(x, 0.9)
    assert np.all((lower <= model.predict(x)) & (model.predict(x) <= upper))
    assert np.abs(model.predict(x)[:, 0] - y.mean()).max() <= 1.5 * np.ptp(y) + 1e-15


def test_each_of_several_targets_is_learned_on_its_own_scale(curved):
    x, y = curved
    errors = error_of(x, np.column_stack([y, 1000 * x[:, 0] ** 2, np.full(600, 4.0)]), 250, effort="quick")
    assert np.all(errors < [0.16, 30, 1e-9])


def test_too_many_targets_for_the_effort_lower_it(curved, monkeypatch):
    monkeypatch.setattr(limits, "WEIGHTS", 200_000)
    x, y = curved
    trained = train(task_of(x[:50], np.column_stack([y, -y])[:50]))
    assert "effort quick" in trained.summary
    assert "quick" in trained.notes[0]


def test_rows_beyond_memory_are_left_out_with_a_note(curved, monkeypatch):
    monkeypatch.setattr(design, "CELLS", 9_000)
    trained = train(task_of(*curved, effort="quick"))
    assert "drawn at random" in trained.notes[0]


def test_held_out_rows_play_no_part(curved):
    x, y = curved
    task = task_of(x[:150], y[:150], effort="quick")
    alone, watched = (train(replace(task, watched=w)) for w in ({}, {"validation": Rows(x[150:], -y[150:, None])}))
    assert np.array_equal(alone.model.predict(x), watched.model.predict(x))
    assert watched.log.kept in watched.log.epochs
    assert watched.log.errors["training"][-1] < watched.log.errors["training"][0] < watched.log.errors["validation"][-1]


def test_the_result_is_the_same_for_any_number_of_workers(curved, monkeypatch):
    monkeypatch.setattr(parallel, "WORTH_THREADS_SECONDS", 0)
    x, y = curved
    one, three = (train(task_of(x[:80], y[:80], workers=count)).model for count in (1, 3))
    assert np.array_equal(one.interval(x, 0.9), three.interval(x, 0.9))


def test_max_seconds_ends_with_the_best_so_far(curved):
    trained = train(task_of(*curved, max_seconds=1e-9))
    assert "max_seconds" in trained.stopped
    assert np.isfinite(trained.model.interval(curved[0], 0.9)).all()


def test_ctrl_c_keeps_the_families_that_had_finished(curved, monkeypatch):
    reached, stacked = threading.Event(), search.stacked_networks

    def held_until_interrupted(*arguments, watch, **keywords):
        reached.set()
        while watch.goes_on():
            threading.Event().wait(0.01)
        return stacked(*arguments, watch=watch, **keywords)

    def progress(share, doing):
        assert threading.current_thread() is threading.main_thread()
        if reached.is_set():
            raise KeyboardInterrupt

    monkeypatch.setattr(search, "stacked_networks", held_until_interrupted)
    x, y = curved
    trained = train(replace(task_of(x[:250], y[:250], effort="quick"), progress=progress))
    assert trained.interrupted
    assert "not finished" in [row[3] for row in trained.listings[0].rows]
    assert np.std(trained.model.predict(x[250:])[:, 0] - y[250:]) < 0.2


def test_the_report_says_what_was_tried(houses):
    tried = xlnn.fit(houses, "Price").tables["What was tried"].set_index("Candidate")
    errors = tried["Out-of-fold RMSE"]
    assert errors["The model"] < errors["Line"] / 2
    assert tried.Weight.drop("The model").sum() == pytest.approx(1, abs=0.005)


def test_a_columns_own_coding_is_all_that_the_networks_see(houses):
    fit = xlnn.fit(houses, "Price", effort="quick", coding="Size=ramp:40:100")
    large = pd.DataFrame({"Size": [120, 190], "Age": 5, "Town": "Ash", "Garage": 1})
    assert fit.predict(large).iloc[0] == pytest.approx(fit.predict(large).iloc[1], abs=1e-6)


def test_it_beats_the_recorded_peers_on_a_real_table(shared):
    frame = pd.read_csv(shared / "data" / "yacht.csv")
    training, test = np.split(np.random.default_rng(0).permutation(len(frame)), [round(0.8 * len(frame))])
    predicted = xlnn.fit(frame.iloc[training], "Resistance", partition="none").predict(frame.iloc[test])
    peers = pd.read_csv(shared / "data" / "results" / "peers.csv").query("data == 'yacht' and split == 0")
    assert np.sqrt(np.mean((predicted - frame.Resistance[test]) ** 2)) < peers.rmse.min()
