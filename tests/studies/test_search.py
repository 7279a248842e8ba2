import math

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.made_up import fitted, interaction, noise, normal_inputs, prepared, rmse, wave

from xlnn import parallel
from xlnn.analysis.studies.loss import Loss
from xlnn.analysis.studies.search import architectures, search
from xlnn.analysis.studies.topologies import RunErrors, unstuck
from xlnn.problems import Problem
from xlnn.settings import parse
from xlnn.training.manual.train import Diverged


def made_by(neurons, rows=600):
    rng, frame = np.random.default_rng(neurons), normal_inputs(rows, "abcd")
    hidden = np.tanh(frame.to_numpy() @ rng.normal(size=(4, neurons)) + rng.normal(0, 0.5, neurons))
    return frame.assign(y=hidden @ rng.choice([-1.5, 1.5], neurons) + noise(rows, 0.1))


@pytest.mark.parametrize("neurons", [2, 3, 5])
def test_the_search_finds_about_the_size_that_made_the_data(neurons):
    table = search(*prepared(made_by(neurons), max_hidden=8, search_runs=7)).table
    assert abs(int(table.Hidden[0]) - neurons) <= 1
    assert table.SBC.is_monotonic_increasing
    assert table.sort_values("AICc rank").AICc.is_monotonic_increasing


def test_a_row_is_the_median_of_the_runs_that_are_not_stuck():
    given = {"epochs": 4, "regularization": "off", "min_change": 0}
    row = search(*prepared(wave(), max_hidden=3, search_runs=7, seed=1, **given)).table.set_index("Hidden").loc["3"]
    mses = sorted(rmse(fitted(wave(), hidden=3, seed=seed, **given), "training") ** 2 for seed in range(1, 8))
    n, p, misfit = 120, 10, 120 * math.log(mses[2])
    assert (row.Weights, row.Runs) == (p, 7)
    assert [row.SBC, row.AICc] == pytest.approx([misfit + p * math.log(n), misfit + (n + p) / (1 - (p + 2) / n)])


def test_failed_runs_count_as_stuck_and_aicc_needs_rows():
    fits = [RunErrors("adam", 12, 10, Loss(("y",)), loss, math.nan, math.nan) for loss in (3.0, 1.0, 2.0)]
    assert [fit.training_loss for fit in unstuck(fits)] == [1, 2]
    assert [fit.training_loss for fit in unstuck([*fits, Diverged("")])] == [1, 2, 3]
    assert math.isnan(fits[0].aicc)


@given(st.integers(1, 3000))
def test_the_grid_spans_its_bounds_with_at_most_100_networks(inputs):
    grid, u1 = architectures(inputs), 2 * (inputs + 1) // 3
    u2 = 2 * (u1 + 1) // 3
    assert len(set(grid)) == len(grid) <= 100
    assert len(grid) >= min(90, u1 * (u2 + 1))
    assert (grid[0], grid[-1]) == ((1,), (u1, u2))


def test_architectures_are_ranked_on_validation():
    result = search(*prepared(interaction(), search="architectures", epochs=30, min_change=0))
    assert len(result.table) == 4 * 4
    assert result.table["Validation RMSE"].is_monotonic_increasing
    again = fitted(interaction(), **result.settings(2))
    assert rmse(again, "validation") == pytest.approx(result.table["Validation RMSE"][1])
    assert search(*prepared(wave(), search="architectures", partition="none")).ranked_by == "SBC"


def test_the_bootstrap_prefers_a_network_that_can_fit():
    table = search(*prepared(interaction(), search="bootstrap", topologies="0, 1, 6, 2x1", search_runs=5)).table
    assert table.Hidden[0] == "6"
    assert sorted(table.Hidden) == ["0", "1", "2,1", "6"]
    assert parse("topologies", "4; 8,4") == parse("topologies", [4, (8, 4)]) == ((4,), (8, 4))


@pytest.mark.parametrize("kind", ["hidden_neurons", "architectures", "bootstrap"])
def test_test_rows_play_no_part(kind):
    frame, given = wave(100), {"search": kind, "partition_order": "sequential", "epochs": 3}
    changed = frame.copy()
    changed[80:] *= -3
    pd.testing.assert_frame_equal(*(search(*prepared(one, **given)).table for one in (frame, changed)))


def test_a_diverging_candidate_is_marked_and_the_others_are_reported():
    given = {"search": "bootstrap", "topologies": "1,2,200", "search_runs": 2, "learning_rate": 0.1, "epochs": 5}
    result = search(*prepared(wave(), **given))
    assert result.table.Note.tolist() == ["", "", "diverged"]
    assert result.table.Rank.count() == 2
    with pytest.raises(Problem, match="from 1 to 2"):
        result.settings(3)
    with pytest.raises(Problem, match="diverged"):
        search(*prepared(wave(), **given | {"topologies": "200"}))


def test_out_of_time_or_stopped_it_reports_what_it_has():
    late = search(*prepared(wave(), max_seconds=1e-9))
    assert (late.work.planned, late.work.done, late.table.Rank.count()) == (180, 1, 1)
    assert "reached max_seconds after 1 of 180 fits" in " ".join(late.notes)

    said = []

    def press(share, doing):
        said.append(doing)
        if doing.startswith("12 of"):
            raise KeyboardInterrupt

    stopped = search(*prepared(wave()), press)
    assert stopped.table.Runs.tolist() == [1] * 12
    assert "was stopped" in " ".join(stopped.notes)
    assert said[1].startswith("180 fits, about ")


def test_too_many_fits_are_refused():
    with pytest.raises(Problem, match="needs 150,000"):
        search(*prepared(wave(), max_hidden=10_000))


def test_worker_processes_and_a_dask_cluster_give_the_same_table(monkeypatch):
    from distributed import Client, get_task_stream

    monkeypatch.setattr(parallel, "WORTH_WORKERS_SECONDS", 0)
    given = {"max_hidden": 3, "search_runs": 3}
    alone = search(*prepared(wave(), **given)).table
    pd.testing.assert_frame_equal(search(*prepared(wave(), workers=2, **given)).table, alone)
    with (
        Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client,
        get_task_stream(client) as stream,
        joblib.parallel_config(backend="dask"),
    ):
        spread = search(*prepared(wave(), workers=0, **given)).table
    assert stream.data
    pd.testing.assert_frame_equal(spread, alone)


def test_a_constant_output_has_no_best_network():
    with pytest.raises(Problem, match="y never varies"):
        search(*prepared(normal_inputs(30, "ab").assign(y=3.0)))


def test_a_long_table_gets_fewer_runs_unless_they_are_given(monkeypatch):
    monkeypatch.setattr("xlnn.analysis.studies.search._VALUES_IN_ALL_RUNS", 500)
    short, given = (search(*prepared(wave(), max_hidden=1, **given)) for given in ({}, {"search_runs": 6}))
    assert (short.work.done, given.work.done) == (4, 6)
    assert ["trained 4 times" in " ".join(result.notes) for result in (short, given)] == [True, False]
