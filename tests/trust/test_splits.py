import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.made_up import normal_inputs, prepared

from xlnn.data.copies import find_copies
from xlnn.data.dataset import Rows
from xlnn.data.splits import bootstrap, draw_parts, folds, hold_out, partition
from xlnn.problems import Problem
from xlnn.settings import choose

TIES = st.lists(st.integers(0, 12), min_size=3, max_size=60).map(np.array).filter(lambda ties: len(set(ties)) > 2)


def rows_with(**ties):
    (values,) = ties.values()
    return Rows(np.zeros((len(values), 1)), np.zeros((len(values), 1)), **ties)


def every_split(rows, count, seed):
    rng = np.random.default_rng(seed)
    yield from folds(rows, count, rng).pairs()
    yield hold_out(rows, 0.25, rng)
    if rows.copy_of is None:
        parts = partition(rows, "group" if rows.time is None else "time", choose({"partition_seed": seed}))
        yield from ((np.flatnonzero(parts < part), np.flatnonzero(parts == part)) for part in (1, 2))
    if rows.time is None:
        yield bootstrap(rows, rng)


@given(TIES, st.sampled_from(["group", "copy_of"]), st.integers(2, 7), st.integers(0, 9))
def test_no_split_parts_a_group_or_copies(ties, kind, count, seed):
    for seen, unseen in every_split(rows_with(**{kind: ties}), count, seed):
        assert len(seen) > 0 < len(unseen)
        assert not set(ties[seen]) & set(ties[unseen])


@given(TIES, st.integers(2, 7), st.integers(0, 9))
def test_every_split_in_time_looks_forward(times, count, seed):
    for seen, unseen in every_split(rows_with(time=times.astype(float)), count, seed):
        assert times[seen].max() < times[unseen].min()


@pytest.mark.parametrize("order", ["automatic", "sequential"])
def test_copies_stay_in_one_partition(order):
    frame = normal_inputs(50, "aby")
    dataset, _ = prepared(pd.concat([frame] * 3), partition_order=order)
    parts = dataset.part_of_row.reshape(3, 50)
    assert (parts == parts[0]).all()
    assert set(parts[0]) == {0, 1, 2}
    assert "100 rows are copies" in dataset.notes[0]


def test_copies_with_a_running_number_of_their_own_stay_in_one_partition():
    frame = pd.concat([normal_inputs(50, "aby")] * 3).assign(Ticket=range(1001, 1151))
    dataset, _ = prepared(frame.sort_values("a", kind="stable"))
    assert "Ticket" in [item.name for item in dataset.inputs]
    parts = dataset.part_of_row.reshape(50, 3)
    assert (parts[:, 0] == parts.T).all()


def test_equal_outputs_beside_a_lone_running_number_are_not_copies():
    assert prepared(pd.DataFrame({"x": range(60), "y": np.arange(60) // 3 * 1.7}))[0].rows.copy_of is None


def test_only_the_copies_leave_analytic_solvers_partition():
    frame = normal_inputs(50, "aby")
    doubled = pd.concat([frame, frame.head(9)])
    theirs = draw_parts(59, choose({}))
    assert (prepared(doubled)[0].part_of_row[:50] == theirs[:50]).all()
    as_asked = prepared(doubled, partition_order="random")[0]
    assert (as_asked.part_of_row == theirs).all()
    assert "flatters the scores" in as_asked.notes[0]


def test_rows_that_are_equal_by_chance_are_not_copies(rng):
    answers = rng.integers(0, 3, (400, 3)).astype(float)
    labels = np.zeros(3, bool)
    assert find_copies(answers, rng.integers(0, 2, (400, 1)).astype(float), labels) is None
    assert find_copies(answers, answers @ np.array([[1.0], [3], [9]]), labels) is None
    assert find_copies(answers[:, :1], 7 * answers[:, :1], np.ones(1, bool)) is None
    replicates = rng.normal(size=(400, 1))
    assert find_copies(answers, replicates, labels) is None
    assert find_copies(np.tile(answers, (2, 1)), np.tile(replicates, (2, 1)), labels).tolist() == [*range(400)] * 2


def test_the_replicates_of_a_designed_experiment_are_drawn_at_random(rng):
    runs = pd.DataFrame(np.tile(rng.integers(0, 5, (40, 6)), (3, 1)), columns=list("abcdef"))
    dataset, _ = prepared(runs.assign(y=rng.normal(size=120)))
    assert (dataset.part_of_row == draw_parts(120, choose({}))).all()


def roles_of(frame, **given):
    dataset, _ = prepared(frame.assign(y=np.random.default_rng(1).normal(size=len(frame))), **given)
    return dataset.time, dataset.group, dataset.order


def test_a_time_is_proposed(rng):
    x, days = rng.normal(size=120), pd.to_timedelta(rng.integers(0, 900, 120), "D")
    for column in (
        {"Sold": pd.Timestamp("2021-01-01") + days},
        {"Month": pd.date_range("2010-01-01", periods=120, freq="MS")[::-1]},
        {"time": 2001 + np.arange(120) / 12},
        {"Year": np.repeat(np.arange(2010, 2020), 12)},
        {"Week": np.arange(120)},
        {"Timestamp": 1_600_000_000 + 3600 * np.arange(120)},
    ):
        assert roles_of(pd.DataFrame({"x": x, **column})) == (*column, None, "time")


def test_a_group_is_proposed_whether_or_not_it_is_an_input(rng):
    x, codes, visits = rng.normal(size=120), np.repeat(np.arange(20), 6), np.tile(np.arange(6), 20)
    for columns in (
        {"PatientID": rng.permutation(codes) + 700},
        {"Hen": codes + 1, "Days": visits},
        {"Tank": [f"T{code}" for code in codes], "Volume": rng.normal(size=20)[codes]},
    ):
        frame, name = pd.DataFrame({"x": x, **columns}), next(iter(columns))
        assert roles_of(frame) == roles_of(frame, ignore=name) == (None, name, "group")
        assert name in [item.name for item in prepared(frame.assign(y=x))[0].inputs if item.kind == "category"]
        assert name not in [item.name for item in prepared(frame.assign(y=x), ignore=name)[0].inputs]
        assert roles_of(frame, group="none") == (None, None, "automatic")
        assert roles_of(frame, partition_order="random") == (None, None, "random")


def test_look_alikes_make_a_plain_table(rng):
    scattered = pd.Timestamp("1950-01-01") + pd.to_timedelta(rng.integers(0, 18_000, 200), "D")
    frame = pd.DataFrame(
        {
            "Date of birth": scattered.sort_values(),
            "Született": scattered,
            "Hire date": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, 200), "D"),
            "Year": rng.integers(2005, 2020, 200),
            "Time": np.linspace(0, 60, 200),
            "Town": rng.choice(list("ABCDEFGHIJKL"), 200),
            "School": rng.binomial(18, 0.6, 200),
            "Temperature": np.repeat(np.arange(20, 70, 5), 20),
            "Run": np.tile(np.arange(20), 10),
        }
    )
    assert roles_of(frame) == (None, None, "automatic")


def test_the_shared_tables_are_plain(shared):
    for path in [*shared.glob("data/*.csv"), shared / "naval.csv"]:
        frame = pd.read_csv(path, nrows=3000)
        assert roles_of(frame.iloc[:, :-1]) == (None, None, "automatic"), path.name


def test_with_both_the_latest_rows_are_held_out_unless_the_group_is_no_input(rng):
    frame = pd.DataFrame({"Firm": np.repeat(list("ABCDEFGHIJ"), 10), "Year": np.tile(np.arange(2010, 2020), 10)})
    assert roles_of(frame) == ("Year", "Firm", "time")
    assert roles_of(frame, ignore="Firm") == roles_of(frame, partition_order="group") == (None, "Firm", "group")


def test_orders_come_and_go_so_the_latest_rows_are_held_out(rng):
    orders = np.sort(rng.integers(0, 200, 300))
    frame = pd.DataFrame({"Order ID": orders, "Date": pd.Timestamp("2024-01-01") + pd.to_timedelta(orders // 2, "D")})
    assert roles_of(frame, ignore="Order ID") == ("Date", "Order ID", "time")


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"partition_order": "time"}, "no column has that role"),
        ({"time": "Town", "ignore": "Town"}, "holds text"),
        ({"weight": "a"}, "empty or negative"),
        ({"time": "a", "weight": "a"}, "both time and weight"),
        ({"output_range": "5:1"}, "cannot be"),
    ],
)
def test_messages(given, words):
    with pytest.raises(Problem, match=words):
        prepared(normal_inputs(30, "aby").assign(Town=["Ash", "Elm"] * 15), **given)
