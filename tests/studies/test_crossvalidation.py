import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.made_up import interaction, noise, normal_inputs, prepared, wave

from xlnn.analysis.studies import crossvalidation
from xlnn.analysis.studies.crossvalidation import crossvalidate, split_rows
from xlnn.problems import Problem
from xlnn.settings import choose


def line(rows):
    frame = normal_inputs(rows, "ab")
    return frame.assign(y=frame.a - frame.b + noise(rows, 1))


@given(st.integers(20, 60), st.integers(2, 9), st.integers(0, 1))
def test_folds_hold_out_each_open_row_once(rows, folds, repeat):
    dataset, settings = prepared(line(rows), resampling="repeated", folds=folds)
    splits = [split_rows(dataset, settings, repeat * folds + fold) for fold in range(folds)]
    open_rows = sorted(set(range(rows)) - set(dataset.parts["test"]))
    assert sorted(np.concatenate([held_out for _, held_out in splits])) == open_rows
    assert all(sorted(np.concatenate(split)) == open_rows for split in splits)


def test_leave_one_out_matches_the_closed_form_for_a_line():
    frame = line(25)
    scores = crossvalidate(*prepared(frame, hidden=0, folds=25, partition="none")).scores
    design = np.c_[frame.a, frame.b, np.ones(25)]
    hat = design @ np.linalg.pinv(design)
    errors = (frame.y - hat @ frame.y) / (1 - hat.diagonal())
    expected = [np.sqrt(np.mean(errors**2)), errors.abs().mean(), 1 - np.mean(errors**2) / frame.y.var(ddof=0)]
    assert scores[["RMSE", "MAD", "R2"]].to_numpy() == pytest.approx(np.array([expected] * 2), rel=1e-5)


def test_each_fold_learns_its_own_coding():
    """The only gap is filled with the median of the other fold, 2, and not with that of all rows."""
    frame = pd.DataFrame({"x": [1, 2, 3, np.nan, 50, 60], "y": [1, 2, 3, 2, 50, 60]})
    given = {"hidden": 0, "folds": 2, "partition": "none", "partition_order": "sequential"}
    splits = crossvalidate(*prepared(frame, **given)).splits
    assert splits.loc[1, ["Neural network", "Linear regression"]].tolist() == pytest.approx([0, 0], abs=1e-4)


@pytest.mark.parametrize(
    ("given", "splits"),
    [
        ({"hidden": 6}, 5),
        ({"hidden": 6, "resampling": "repeated", "folds": 3, "repeats": 2, "error_partition": "validation"}, 6),
        ({"hidden": 6, "resampling": "bootstrap", "resamples": 4, "runs": 2}, 4),
        ({"effort": "quick", "folds": 2}, 2),
    ],
)
def test_the_network_beats_the_line_on_an_interaction(given, splits):
    result = crossvalidate(*prepared(interaction(), learning_curve=False, **given))
    assert result.splits["Neural network"].nunique() == result.work.done == splits
    assert result.scores.RMSE[0] < 0.6 * result.scores.RMSE[1]
    assert result.learning_curve.empty


@pytest.mark.parametrize("given", [{}, {"error_partition": "validation"}, {"resampling": "bootstrap"}])
def test_noise_cannot_be_predicted_and_test_rows_play_no_part(given):
    frame = normal_inputs(100, "abcy")
    given = given | {"hidden": 6, "regularization": "off", "epochs": 15, "partition_order": "sequential"}
    changed = frame.copy()
    changed[80:] *= 9
    one, other = (crossvalidate(*prepared(each, **given)) for each in (frame, changed))
    pd.testing.assert_frame_equal(one.scores, other.scores)
    assert one.scores.R2[0] < 0


def test_the_learning_curve_tells_whether_more_rows_would_help():
    short, ample = crossvalidate(*prepared(interaction(100), hidden=6)), crossvalidate(*prepared(line(2000), hidden=0))
    assert short.learning_curve["Training rows"].tolist() == [8, 16, 32, 64]
    assert "More rows would probably help" in short.summary[1]
    assert "probably not help" in ample.summary[1]


def test_limits_of_rows_and_time():
    with pytest.raises(Problem, match="folds at most 8"):
        crossvalidate(*prepared(wave(10), folds=9))
    late = crossvalidate(*prepared(wave(), hidden=2, max_seconds=1e-9))
    assert (len(late.splits), len(late.learning_curve)) == (1, 0)
    assert "max_seconds" in late.notes[-1]


@pytest.fixture
def short_is_long(monkeypatch):
    """Makes 200 rows count as a long table, and fits them by a line."""
    train_on = crossvalidation.train_on
    monkeypatch.setattr(crossvalidation, "_SLOW_ROWS", 100)
    monkeypatch.setattr(crossvalidation, "_ENOUGH_HELD_OUT", 30)
    monkeypatch.setattr(crossvalidation, "_ENOUGH_FOR_THE_CURVE", 10)
    monkeypatch.setattr(
        crossvalidation, "train_on", lambda dataset, _, *rest: train_on(dataset, choose({"hidden": 0}), *rest)
    )


@pytest.mark.usefixtures("short_is_long")
def test_a_long_table_tries_fewer_folds_unless_they_are_given_or_lie_in_time():
    short, whole = (crossvalidate(*prepared(line(200), **given)) for given in ({}, {"folds": 5}))
    pd.testing.assert_frame_equal(short.splits, whole.splits[:1])
    assert short.learning_curve["Training rows"].tolist() == [64, 128]
    assert "only 1 of 5 folds was held out" in short.notes[0]
    margin = float(re.search(r"about ([\d.]+)%", short.notes[0])[1]) / 100
    assert margin == pytest.approx(2 / np.sqrt(2 * 32), rel=0.4)
    assert (whole.work.done, whole.notes) == (20, [])
    assert len(crossvalidate(*prepared(line(200).assign(t=range(200)), time="t")).splits) == 5
