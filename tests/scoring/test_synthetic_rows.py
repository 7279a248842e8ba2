import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from xlnn.analysis.simulation.closeness import closeness
from xlnn.analysis.simulation.copulas import archimedean
from xlnn.analysis.simulation.margins import distance, fit_margin
from xlnn.analysis.simulation.metalog import Metalog, basis, fit_metalogs
from xlnn.analysis.simulation.ranks import rank_correlations
from xlnn.analysis.simulation.synthesize import synthesize
from xlnn.data.dataset import Variable
from xlnn.data.prepare import prepare
from xlnn.problems import Problem
from xlnn.reading.find_table import find_table
from xlnn.reading.text_file import read_text
from xlnn.settings import DECLARED, choose

P = (np.arange(500) + 0.5) / 500
CORRELATIONS = DECLARED["correlation"].kind.options
TABLES = "ames boston concrete diamonds energy hitters kin8nm power toyota wage wine_red yacht"


def made_from(x, inputs=None, **given):
    inputs = inputs or [Variable(f"x{column}") for column in range(x.shape[1])]
    return synthesize(inputs, x, choose({"simulate_rows": 4000} | given)).x


def correlated(rho, rows=3000):
    return np.random.default_rng(0).multivariate_normal([0, 0], [[1, rho], [rho, 1]], rows)


@pytest.mark.parametrize("name", TABLES.split())
def test_synthetic_rows_are_close_to_real_tables(shared, name):
    table = find_table(read_text(shared / "data" / f"{name}.csv"))
    target = {"toyota": "Price"}.get(name, table.headings[-1])
    dataset, settings = prepare(table, choose({"target": target, "simulate_rows": 5000}))
    real = dataset.x[dataset.parts["training"]]
    synthetic = synthesize(dataset.inputs, real, settings)
    a, b = (pd.DataFrame(rows[:, list(synthetic.margins)]) for rows in (real, synthetic.x))
    assert max(stats.ks_2samp(a[at].dropna(), b[at], method="asymp").statistic for at in a) < 0.06
    assert (a.corr("spearman") - b.corr("spearman")).abs().max(axis=None) < 0.1
    assert ((b >= a.min()) & (b <= a.max())).all(axis=None)
    assert max(column.distance for column in closeness(dataset.inputs, real, synthetic)) < 0.06


@pytest.mark.parametrize(
    ("known", "lower", "upper"),
    [
        (stats.norm(50, 8), -np.inf, np.inf),
        (stats.gumbel_r(), -np.inf, np.inf),
        (stats.t(5), -np.inf, np.inf),
        (stats.lognorm(0.7), 0, np.inf),
        (stats.gamma(2), 0, np.inf),
        (stats.weibull_max(2), -np.inf, 0),
        (stats.beta(2, 5), 0, 1),
        (stats.uniform(), 0, 1),
    ],
)
def test_metalogs_recover_known_distributions(known, lower, upper):
    best = fit_metalogs(known.ppf(P), 12, lower, upper)[0]
    assert known.cdf(best.quantile(P)) == pytest.approx(P, abs=0.002)
    bounds = {"x": ["none" if np.isinf(bound) else bound for bound in (lower, upper)]}
    margin = fit_margin("x", np.sort(known.rvs(5000, random_state=1)), choose({"bounds": bounds}))
    assert margin.metalog
    assert known.cdf(margin.quantile(P)) == pytest.approx(P, abs=0.025)


def test_a_metalog_recovers_its_own_coefficients():
    a = np.array([10, 2, 0.5, 1, 0.3, 0.2])
    assert Metalog(a).quantile(P) == pytest.approx(basis(P, 6) @ a)
    assert fit_metalogs(Metalog(a).quantile(P), 6)[0].a == pytest.approx(a)


def test_the_setting_decides_the_distribution():
    x = stats.gamma(3).ppf(P)
    assert fit_margin("x", x, choose({"distribution": "fixed_metalog", "metalog_terms": 3})).name == "metalog, 3 terms"
    assert fit_margin("x", x, choose({"distribution": "empirical"})).name == "empirical"
    mostly_zero = fit_margin("x", np.maximum(x - 3, 0), choose({}))
    assert mostly_zero.name == "empirical"
    assert (mostly_zero.quantile(P) == 0).mean() == pytest.approx((x <= 3).mean(), abs=0.01)


@pytest.mark.filterwarnings("error")
@given(
    st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=60),
    st.sampled_from([0, 2, 12]),
    st.sampled_from(["metalog", "fixed_metalog", "empirical"]),
)
def test_a_margin_rises_within_its_bounds(values, decimals, distribution):
    x = np.sort(np.round(values, decimals))
    draws = fit_margin("x", x, choose({"distribution": distribution})).quantile(P)
    assert x[0] <= draws[0] <= draws[-1] <= x[-1]
    assert (np.diff(draws) >= 0).all()
    assert decimals or not (draws % 1).any()


def test_bounds_can_be_moved_or_removed():
    x = stats.norm(50, 10).ppf((np.arange(100) + 0.5) / 100)[:, None].round()
    inside = made_from(x, bounds="x0=40.5:55")
    assert (inside.min(), inside.max()) == (41, 55)
    outside = made_from(x, bounds="x0=none:200")
    assert outside.min() < x.min() < x.max() < outside.max() <= 200


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"bounds": "a=90:99"}, "No training row has a within its bounds"),
        ({"bounds": "a=1:0"}, "No training row has a within its bounds"),
        ({"bounds": "c=0:1"}, "c has bounds, but only an input that is a number"),
        ({"simulate_rows": 1_000_000}, "Set simulate_rows to at most"),
    ],
)
def test_impossible_settings_are_named(given, message):
    inputs = [Variable("a"), *[Variable("c", "category", ("p", "q"))] * 60]
    with pytest.raises(Problem, match=message):
        made_from(np.eye(61), inputs, **given)


@pytest.mark.parametrize("family", ["clayton", "frank", "gumbel"])
@pytest.mark.parametrize("tau", [0.1, 0.5, 0.95])
def test_archimedean_copulas_have_their_kendalls_tau(family, tau):
    rng = np.random.default_rng(2)
    assert stats.kendalltau(*archimedean(family, tau, rng.random((2, 20_000)), rng))[0] == pytest.approx(tau, abs=0.015)


@pytest.mark.parametrize("correlation", CORRELATIONS)
@pytest.mark.parametrize("sampling", DECLARED["sampling"].kind.options)
def test_every_dependence_keeps_kendalls_tau(correlation, sampling):
    for rho in (0.7, -0.7):
        rows = made_from(correlated(rho), correlation=correlation, sampling=sampling)
        known = 0 if correlation == "none" else 2 / np.pi * np.arcsin(rho)
        assert stats.kendalltau(*rows.T)[0] == pytest.approx(known, abs=0.035)


def test_each_copula_has_its_own_tails():
    def tails(x, correlation):
        u = stats.rankdata(made_from(x, correlation=correlation, simulate_rows=40_000), axis=0) / 40_000
        return (u.max(axis=1) < 0.02).mean() / 0.02, (u.min(axis=1) > 0.98).mean() / 0.02

    x = stats.multivariate_t([0, 0], [[1, 0.7], [0.7, 1]], df=3).rvs(3000, random_state=0)
    found = {name: tails(x, name) for name in CORRELATIONS[2:]}
    assert found["clayton"][0] > 0.65 > 0.15 > found["clayton"][1]
    assert found["gumbel"][1] > 0.55 > 0.35 > found["gumbel"][0]
    assert min(found["student"]) > max(found["gauss"]) + 0.08 > max(found["frank"]) + 0.2


def test_even_sampling_is_more_even_than_monte_carlo():
    x = np.random.default_rng(0).permuted(np.tile(P, (2, 1)), axis=1).T

    def unevenness(sampling):
        rows = made_from(x, sampling=sampling, correlation="none", distribution="empirical", simulate_rows=1024)
        return np.histogram(rows[:, 0], 8, (0, 1))[0].std(), np.histogram2d(*rows.T, 8, [(0, 1)] * 2)[0].std()

    assert unevenness("latin_hypercube")[0] < 1 < unevenness("monte_carlo")[0]
    assert unevenness("sobol")[1] < 1 < unevenness("latin_hypercube")[1]


@pytest.mark.parametrize("correlation", ["rank", "gauss", "clayton"])
def test_categories_keep_their_shares_and_their_association(correlation):
    rng = np.random.default_rng(0)
    town = rng.choice(3, 900, p=[0.6, 0.3, 0.1])
    county = np.where(town == 1, np.nan, town // 2)
    x = np.column_stack([town, county, np.array([5, 0, 10])[town] + rng.normal(size=900), rng.normal(size=900)])
    inputs = [Variable(name, "category", ("a", "b", "c")) for name in "tc"] + [Variable("size"), Variable("age")]
    real, made = pd.DataFrame(x), pd.DataFrame(made_from(x, inputs, correlation=correlation))
    assert made[0].value_counts(True).to_dict() == pytest.approx(real[0].value_counts(True).to_dict(), abs=0.002)
    assert len(made[[0, 1]].drop_duplicates()) == 3
    assert made.groupby(0)[2].mean().to_numpy() == pytest.approx([5, 0, 10], abs=0.7)


def test_gaps_weaken_no_correlation_and_rows_are_new():
    x = correlated(0.8, 1000)
    x[::2, 1] = np.nan
    rows = made_from(x)
    assert stats.spearmanr(rows)[0] == pytest.approx(pd.DataFrame(x).corr("spearman")[0][1], abs=0.04)
    assert np.isin(rows[:, 0], x[:, 0]).mean() < 0.01


def test_the_seed_decides_the_rows():
    x = correlated(0.5, 50)
    assert (made_from(x) == made_from(x)).all()
    assert (made_from(x) != made_from(x, simulate_seed=1)).any()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("correlation", CORRELATIONS)
@pytest.mark.parametrize(("rows", "wanted"), [(1, 1), (2, 3), (4, 50)])
def test_tiny_constant_and_empty_columns(correlation, rows, wanted):
    x = np.column_stack([np.arange(rows)] * 5 + [np.full(rows, 0.1), np.full(rows, np.nan), np.zeros(rows)])
    inputs = [*(Variable(name) for name in "abcdefg"), Variable("h", "category", ("p",))]
    synthetic = synthesize(
        inputs, x, choose({"correlation": correlation, "simulate_rows": wanted, "sampling": "sobol"})
    )
    assert np.isin(synthetic.x[:, 0], x[:, 0]).all()
    assert (synthetic.x[:, 5] == 0.1).all()
    assert closeness(inputs, x, synthetic)[6].distribution == "left empty"


@given(*[st.lists(st.integers(0, 9), min_size=1, max_size=30).map(np.sort)] * 2)
def test_distance_is_kolmogorov_smirnov(a, b):
    assert distance(a, b) == pytest.approx(max(abs((a <= at).mean() - (b <= at).mean()) for at in range(10)))


def test_rank_correlations_are_spearmans():
    x = np.random.default_rng(0).integers(0, 4, (3, 60)).astype(float)
    assert rank_correlations(x) == pytest.approx(stats.spearmanr(x.T)[0])
