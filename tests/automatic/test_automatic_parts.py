"""The mathematics of each family, against slower and plainer ways to the same numbers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from xlnn.network.layers import Layer, forward, shortened, squared_distances
from xlnn.network.ridge import ridge
from xlnn.training.automatic.blend import blend
from xlnn.training.automatic.candidate import Candidate, Clock, Design, Part, Watch
from xlnn.training.automatic.families.bayesian import BayesianPlan, bayesian_networks
from xlnn.training.automatic.families.evidence import Columns, RadialPlan, most_evident
from xlnn.training.automatic.families.radial import radial_network
from xlnn.training.automatic.families.stacked import Stack, StackPlan, stacked_networks
from xlnn.training.automatic.scale import log_scales

RADIAL = RadialPlan(bells=2, steps=30, sample=200, centres=150, weights=50_000)


def design_of(x):
    columns = np.arange(x.shape[1])
    everything = slice(0, x.shape[1])
    return Design((x - x.mean(axis=0)).astype(np.float32), columns, columns, everything, everything, len(x))


@pytest.fixture
def wave():
    """The third input plays no part, and the noise has a deviation of 0.05."""
    rng = np.random.default_rng(0)
    design = design_of(rng.uniform(-2, 2, (300, 3)))
    return design, np.sin(2 * design.x[:, 0]) * design.x[:, 1] + rng.normal(0, 0.05, 300)


def rmse(a, b):
    return np.sqrt(np.mean((a - b) ** 2))


@pytest.mark.parametrize(("rows", "columns"), [(30, 4), (12, 40)])
def test_ridge_predicts_each_row_as_a_fit_without_it_would(rows, columns):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(rows, columns))
    y = 3 + x[:, 0] + rng.normal(size=rows)
    fit = ridge(x, y[:, None], rows)
    weights = fit.weights[:, 0]
    penalty = (x.T @ (y - x @ weights - fit.bias[0])) @ weights / (weights @ weights)
    for row in range(rows):
        a, b = np.delete(x, row, axis=0), np.delete(y, row)
        centred = a - a.mean(axis=0)
        refitted = np.linalg.solve(centred.T @ centred + penalty * np.eye(columns), centred.T @ b)
        assert fit.held_out[row, 0] == pytest.approx(b.mean() + (x[row] - a.mean(axis=0)) @ refitted, abs=1e-5)


@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_the_stacked_gradient_is_the_slope_of_the_error(activation):
    rng, plan = np.random.default_rng(2), StackPlan(2, (4, 3), activation, 0, 0, 0, 0)
    stack, slope = Stack(3, plan), Stack(3, plan)
    stack.flat[:] = rng.normal(size=len(stack.flat))
    x, y = rng.normal(size=(2, 5, 3)), rng.normal(size=(2, 5, 1))
    stack.gradient(x, y, slope)

    def error_with(at, change):
        stack.flat[at] += change
        error = 0.5 * np.sum((stack.values(x)[-1] - y) ** 2)
        stack.flat[at] -= change
        return error

    numeric = [(error_with(at, 2**-12) - error_with(at, -(2**-12))) * 2**11 for at in range(len(stack.flat))]
    assert slope.flat == pytest.approx(numeric, rel=1e-2, abs=1e-3)


def test_a_stacked_network_never_learns_from_the_rows_that_judge_it():
    rng = np.random.default_rng(3)
    design, noise = design_of(rng.normal(size=(63, 30))), rng.normal(size=63)
    plan = StackPlan(5, (32,), "relu", 400, 16, 0.02, 0)
    candidate = stacked_networks(design, design.smooth, noise, plan, rng, Watch(Clock()))
    last, own = candidate.history[-1][1](design.x), np.arange(63) % 5 == 0
    assert rmse(last[~own], noise[~own]) < 0.1
    assert rmse(last[own], noise[own]) > 0.7
    kept = dict(candidate.history)[candidate.kept](design.x)
    assert candidate.held_out[own] == pytest.approx(kept[own], abs=1e-4)
    assert rmse(candidate.held_out, noise) > 0.8


def test_the_evidence_finds_the_noise_and_the_idle_input(wave):
    design, y = wave
    columns = Columns(design.x.astype(float), np.arange(3))
    covariance = most_evident(columns, columns, y, RADIAL, np.random.default_rng(0), Watch(Clock()))
    assert covariance.noise**0.5 == pytest.approx(0.05, rel=0.3)
    relevance = (covariance.radial**2).sum(axis=1)
    assert relevance[2] < relevance[:2].min() / 10


def test_a_radial_network_gives_the_solved_fit(wave):
    design, y = wave
    candidate = radial_network(design, design.smooth, y, RADIAL, np.random.default_rng(0), Watch(Clock()))
    errors, left_out = y - candidate.parts[0](design.x), y - candidate.held_out
    assert rmse(left_out, 0) < 0.08
    # A row's own error is its leave-one-out error times one less its leverage.
    assert np.all(errors * left_out > -1e-8)
    assert np.all(np.abs(errors) < np.abs(left_out) + 1e-5)


@pytest.mark.parametrize("copies", [1, 5])
def test_no_centre_is_a_training_row(copies):
    rng = np.random.default_rng(4)
    design = design_of(np.repeat(rng.normal(size=(60, 4)), copies, axis=0))
    y = np.sin(design.x).prod(axis=1) + design.x[:, 0] ** 2
    network = radial_network(design, design.smooth, y, RADIAL, rng, Watch(Clock())).parts[0].network
    distances = squared_distances(forward(network[:1], design.x.astype(float))[:, :-1], network[1].weights.T)
    assert distances.min() > 1e-4 * np.median(distances.min(axis=0))
    assert np.median(distances.min(axis=0)) > 1e-3 * np.median(distances)


def test_no_centre_is_a_person_who_was_measured_several_times():
    rng = np.random.default_rng(4)
    people = rng.normal(size=(80, 4))
    design = design_of(np.repeat(people, 6, axis=0) + rng.normal(0, 0.02, (480, 4)))
    y = np.sin(design.x).prod(axis=1) + design.x[:, 0] ** 2
    network = radial_network(design, design.smooth, y, RADIAL, rng, Watch(Clock())).parts[0].network
    u = forward(network[:1], people - people.mean(axis=0))[:, :-1]
    to_a_centre, to_each_other = squared_distances(u, network[1].weights.T), squared_distances(u, u)
    assert np.mean(to_a_centre.min(axis=1) < 0.1**2 * np.sort(to_each_other)[:, 1]) < 0.03


def test_the_bayesian_family_is_dropped_only_when_it_is_hopeless(wave):
    design, y = wave
    plan = BayesianPlan(3, (10,), 60, 1000, 1.5)

    def beside(rival):
        return bayesian_networks(design, y, rival, plan, np.random.default_rng(0), Watch(Clock()))

    assert rmse(beside(np.zeros(300)).held_out, y) < 0.12
    assert beside(y) is None


def test_a_logarithm_is_undone_by_layers_and_cannot_run_away():
    y = np.random.default_rng(5).lognormal(size=50)
    scale = log_scales(y)[-1]
    identity = Part((Layer(np.ones((1, 1)), np.zeros(1), "linear"),), np.array([0]))
    undone = scale.undone(design_of(y[:, None]), Candidate("", [identity], scale.of(y)), y)
    assert undone.parts[0](scale.of(y)[:, None]) == pytest.approx(y)
    assert undone.held_out == pytest.approx(y)
    assert undone.parts[0](np.array([[1e6]]))[0] <= y.max() + np.ptp(y) + 1e-9


def weigh(errors, costs=0.0):
    count = errors.shape[1]
    return blend(errors, np.zeros(count, bool), np.full(count, costs), np.random.default_rng(0))


@given(st.integers(1, 40), st.integers(1, 8), st.integers(0, 99), st.sampled_from([0.0, 1e-9, 1.0, 1e9]))
def test_blend_weights_are_shares(rows, candidates, seed, size):
    weights = weigh(size * np.random.default_rng(seed).normal(size=(rows, candidates)), costs=0.4)
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)


def test_the_blend_is_about_the_best_one_and_leaves_out_what_is_far_worse():
    errors = np.random.default_rng(6).normal(size=(2000, 4)) * [1, 1, 1.5, 30]
    total = {"type": "eq", "fun": lambda w: w.sum() - 1}
    best = minimize(lambda w: rmse(errors @ w, 0), np.full(4, 0.25), bounds=[(0, 1)] * 4, constraints=total)
    weights = weigh(errors)
    assert rmse(errors @ weights, 0) < 1.01 * best.fun
    assert weights[3] == 0


def test_past_the_budget_a_candidate_that_adds_little_is_left_out():
    rng = np.random.default_rng(7)
    errors = rng.normal(size=(500, 1)) + 0.01 * rng.normal(size=(500, 3))
    assert np.count_nonzero(weigh(errors)) > 1
    assert np.count_nonzero(weigh(errors, costs=0.8)) == 1


@given(st.floats(-1e6, 1e6))
def test_shortened_weights_are_close_and_short(weight):
    short = shortened(np.array([weight])).item()
    assert short == pytest.approx(weight, rel=1e-6, abs=0)
    assert abs(weight) < 1e-14 or short == float(f"{short:.7g}")
