"""Each variable's distribution, how the variables go together, and advice on both."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc, stdtr

from xlnn.analysis.statistics import basic_statistics, bin_edges
from xlnn.arrays import Floats, Ints
from xlnn.data.dataset import Variable
from xlnn.data.names import respell
from xlnn.data.prepare import prepare, read_variables
from xlnn.data.roles import assign_roles
from xlnn.problems import Problem, Problems
from xlnn.reading.labels import counted, listed
from xlnn.reading.table import DataTable
from xlnn.settings import Settings

_MOST_CORRELATED = 1000
_MOST_LEVELS = 20
_MOST_PAIRS = 10
_SKEWED = 1.0
_REDUNDANT = 0.9
_SIGNIFICANT = 0.01
_EXPLAINED = 0.99
_FIGURES = ("Mean", "Standard deviation", "Minimum", "Median", "Maximum", "Skewness", "Kurtosis")


@dataclass(frozen=True)
class Exploration:
    variables: pd.DataFrame
    """A row a variable, outputs first. Skewness and kurtosis are those of Excel's SKEW and KURT."""
    distributions: Mapping[str, pd.Series]
    """By variable: the rows at each level or value, or in each bin by its lower edge."""
    correlations: pd.DataFrame
    """Pearson's r between the variables that are not categories, on the rows that have both."""
    p_values: pd.DataFrame
    """Of each r, two-sided."""
    categories: pd.DataFrame
    """For each category and output of numbers: the correlation ratio, and the p-value of an analysis of variance."""
    classes: pd.DataFrame
    """For an output of classes: how much each input says about it, the strongest first. Otherwise empty."""
    advice: list[str]
    summary: list[str]
    notes: list[str]


def explore(table: DataTable, settings: Settings) -> Exploration:
    """Needs no target. The figures describe every row; the advice leads to choices, so it leaves out the test rows."""
    with Problems() as problems:
        roles = assign_roles(table, respell(table, settings, problems), problems)
    outputs = roles.outputs
    names = (*outputs, *roles.inputs)
    if not names or not len(table):
        raise Problem("There is nothing to explore. Give the table some rows, and a column the role input.", table.area)
    with Problems() as problems:
        variables, x = read_variables(
            table, replace(settings, missing="fill"), roles, names, np.arange(len(table)), problems
        )
    columns = dict(zip(variables, x.T, strict=True))
    described = _described(variables, x)
    described.insert(0, "Role", ["output" if name in outputs else "input" for name in names])

    numbers = [at for at, variable in enumerate(variables) if variable.kind != "category"]
    notes = [*table.notes]
    if len(numbers) > _MOST_CORRELATED:
        notes.append(f"Correlations are of the first {_MOST_CORRELATED:,} number columns.")
    numbers = numbers[:_MOST_CORRELATED]
    labels = [names[at] for at in numbers]
    r, p = (pd.DataFrame(matrix, labels, labels) for matrix in correlations(x[:, numbers]))
    links, classes = _links(variables, x, len(outputs)), pd.DataFrame()
    if outputs and variables[0].kind == "category":
        classes = _against_classes(variables, x, len(outputs))
    inputs = [at for at in numbers if at >= len(outputs)]
    advised = np.delete(x, _test_rows(table, settings), axis=0)
    advice = _on_distributions(_described(variables, advised))
    advice += _on_redundancy(pd.Index([names[at] for at in inputs]), advised[:, inputs])
    if len(advised) < len(x):
        notes.append(
            f"The advice is from the {len(advised):,} rows outside the test partition, so that following it keeps "
            "the test fair. The tables and charts are of all rows."
        )
    return Exploration(
        described,
        {variable.name: _distribution(variable, values) for variable, values in columns.items()},
        r,
        p,
        links,
        classes,
        advice,
        _summary(described, r, classes, len(table)),
        notes,
    )


def _test_rows(table: DataTable, settings: Settings) -> Ints:
    """A table that cannot be trained on yet, such as one with no output, has none."""
    try:
        dataset = prepare(table, settings)[0]
    except Problem:
        return np.empty(0, np.intp)
    return dataset.records[dataset.parts["test"]] - 1


def correlations(x: Floats) -> tuple[Floats, Floats]:
    """r and its p-value, each (columns, columns), from (rows, columns) with gaps. t = r·√((n − 2) / (1 − r²))."""
    present = (~np.isnan(x)).astype(float)
    z = _standardized(x)
    n, sums, squares = present.T @ present, z.T @ present, (z * z).T @ present
    with np.errstate(all="ignore"):
        spread = squares - sums**2 / n
        spread[spread <= 1e-12 * squares] = math.nan
        r = np.clip((z.T @ z - sums * sums.T / n) / np.sqrt(spread * spread.T), -1, 1)
        return r, 2 * stdtr(n - 2, -np.abs(r) * np.sqrt((n - 2) / (1 - r * r)))


def _standardized(x: Floats) -> Floats:
    """Each column has length 1 or, if it does not vary, 0. A gap is at the mean."""
    frame = pd.DataFrame(x)
    z = ((frame - frame.mean()) * (frame.max() > frame.min())).fillna(0).to_numpy(float)
    lengths = np.linalg.norm(z, axis=0)
    return np.asarray(z / np.where(lengths > 0, lengths, 1))


def _links(variables: Sequence[Variable], x: Floats, outputs: int) -> pd.DataFrame:
    """The first `outputs` variables are the outputs."""
    links = [
        (variable.name, output.name, *_correlation_ratio(x[:, column], x[:, at]))
        for at, output in enumerate(variables[:outputs])
        for column, variable in enumerate(variables)
        if variable.kind == "category" and output.kind != "category"
    ]
    return pd.DataFrame(links, columns=["Category", "Output", "Correlation ratio", "p-value"])


def _against_classes(variables: Sequence[Variable], x: Floats, outputs: int) -> pd.DataFrame:
    """The first variable holds the classes. The strength is Cramér's V for a category, and otherwise η."""
    labelled, links = x[~np.isnan(x[:, 0])], []
    for variable, values in list(zip(variables, labelled.T, strict=True))[outputs:]:
        measure = _cramers_v if variable.kind == "category" else _correlation_ratio
        links.append((variable.name, *measure(labelled[:, 0], values)))
    frame = pd.DataFrame(links, columns=["Input", "Strength", "p-value"])
    return frame.sort_values("Strength", ascending=False, kind="stable", ignore_index=True)


def _cramers_v(classes: Floats, levels: Floats) -> tuple[float, float]:
    """With the p-value of a χ² test. A gap is a level. V is corrected for the number of levels (Bergsma 2013)."""
    counts, n = pd.crosstab(classes, np.nan_to_num(levels, nan=-1)).to_numpy(), len(classes)
    if min(counts.shape) < 2 or max(counts.shape) >= n:
        return math.nan, math.nan
    expected, free = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / n, np.subtract(counts.shape, 1)
    chi_squared = float(np.sum((counts - expected) ** 2 / expected))
    share = max(0, chi_squared / n - free.prod() / (n - 1)) / (free - free**2 / (n - 1)).min()
    return math.sqrt(min(1, share)), float(chdtrc(free.prod(), chi_squared))


def _correlation_ratio(levels: Floats, y: Floats) -> tuple[float, float]:
    """η: the root of the share of y's variation that lies between the levels. A gap is a level."""
    known = ~np.isnan(y)
    groups = np.unique(levels[known], return_inverse=True)[1]
    counts, z = np.bincount(groups), _standardized(y[known, None])[:, 0]
    between, within = len(counts) - 1, len(z) - len(counts)
    if between < 1 or within < 1 or not z.any():
        return math.nan, math.nan
    share = min(1.0, float(np.sum(np.bincount(groups, z) ** 2 / counts)))
    return math.sqrt(share), float(fdtrc(between, within, share / between * within / max(1 - share, 1e-300)))


def _described(variables: Sequence[Variable], x: Floats) -> pd.DataFrame:
    names = pd.Index([variable.name for variable in variables], name="Variable")
    return pd.DataFrame([_describe(*pair) for pair in zip(variables, x.T, strict=True)], names)


def _describe(variable: Variable, values: Floats) -> dict[str, object]:
    present = values[~np.isnan(values)]
    counts = {"Rows": len(present), "Missing": len(values) - len(present), "Distinct": len(np.unique(present))}
    figures = {}
    if variable.kind != "category" and len(present):
        figures = basic_statistics(present) | {"Median": float(np.median(present))}
    return {"Kind": variable.kind, **counts, **{name: figures.get(name, math.nan) for name in _FIGURES}}


def _distribution(variable: Variable, values: Floats) -> pd.Series:
    present = values[~np.isnan(values)]
    distinct, counts = np.unique(present, return_counts=True)
    if variable.kind == "category":
        order = np.argsort(-counts, kind="stable")
        labels = [variable.levels[int(level)] for level in distinct[order[:_MOST_LEVELS]]]
        heights = counts[order[:_MOST_LEVELS]].tolist()
        if rest := len(order) - len(labels):
            labels, heights = [*labels, f"({rest:,} more)"], [*heights, len(present) - sum(heights)]
        return pd.Series(heights, labels, int, variable.name)
    if len(distinct) <= _MOST_LEVELS // 2:
        return pd.Series(counts, distinct, int, variable.name)
    edges = bin_edges([present])
    if edges[1] - edges[0] < 2 and not (distinct % 1).any():
        # Narrow bins would hold none, one or two whole numbers by turns.
        edges = np.arange(distinct[0], distinct[-1] + 2)
    heights = np.histogram(present, edges)[0]
    first, last = np.flatnonzero(heights)[[0, -1]]
    return pd.Series(heights, edges[:-1], int, variable.name).iloc[first : last + 1]


def _on_distributions(variables: pd.DataFrame) -> list[str]:
    amounts = variables[(variables["Kind"] == "number") & (variables["Distinct"] > _MOST_LEVELS // 2)]
    right, left, least = amounts["Skewness"] > _SKEWED, amounts["Skewness"] < -_SKEWED, amounts["Minimum"]
    few_rows = (variables["Kind"] == "category") & (variables["Distinct"] > np.maximum(10, variables["Rows"] / 5))
    tail = "Skewed, with a long tail of high values"
    findings = [
        (amounts[right & (least > 0)], tail, "A few rows can rule the fit. Try the logarithm: a column of =LN(x)."),
        (amounts[right & (least == 0)], tail, "A few rows can rule the fit. Try a column of =LN(1+x) or =SQRT(x)."),
        (amounts[right & (least < 0)], tail, "A few rows can rule the fit. Try a column of =ASINH(x)."),
        (
            amounts[left],
            "Skewed, with a long tail of low values",
            "Check the lowest for mistakes, or try the ramp coding.",
        ),
        (
            variables[variables["Missing"] > variables["Rows"] / 4],
            "Missing in over a fifth of the rows",
            "Fill in what you can, or ignore an input that is mostly empty.",
        ),
        (variables[few_rows], "Under five rows to a level", "Group the rare levels, or ignore the column."),
    ]
    return [f"{what}: {listed(found.index, 12)}. {advice}" for found, what, advice in findings if len(found)]


def _on_redundancy(names: pd.Index, x: Floats) -> list[str]:
    """Of the number inputs. On a handful of rows a high r may be chance, so it must also be significant."""
    r, p = correlations(x)
    sizes = np.triu(np.where(p < _SIGNIFICANT, np.abs(r), 0), 1)
    pairs = sorted(np.argwhere(sizes >= _REDUNDANT).tolist(), key=lambda pair: -sizes[pair[0], pair[1]])
    advice = [
        f"Redundant: {names[a]} and {names[b]} say nearly the same (r = {r[a, b]:.2f}). One may "
        "be enough, and importance is shared between them."
        for a, b in pairs[:_MOST_PAIRS]
    ]
    if len(pairs) > _MOST_PAIRS:
        advice.append(f"Redundant: {counted(len(pairs) - _MOST_PAIRS, 'more pair')} with r beyond ±{_REDUNDANT}.")
    if len(x) > 3 * len(names) > 0:
        z = _standardized(x)
        unexplained = 1 / np.linalg.inv(z.T @ z + 1e-9 * np.eye(len(names))).diagonal()
        following = set(np.flatnonzero((unexplained < 1 - _EXPLAINED) & z.any(axis=0)).tolist()) - set(np.ravel(pairs))
        if following:
            advice.append(
                f"Redundant: {listed(names[sorted(following)], 12)} can be worked out from the other inputs, as a "
                "total can from its parts. You could ignore one."
            )
    return advice


def _summary(variables: pd.DataFrame, r: pd.DataFrame, classes: pd.DataFrame, rows: int) -> list[str]:
    gaps = counted(int(variables["Missing"].sum()), "missing value")
    sentences = [f"The table has {counted(rows, 'row')} of {counted(len(variables), 'variable')}, with {gaps}."]
    outputs = variables.index[variables["Role"] == "output"]
    if len(classes) and len(clear := classes["Input"][classes["p-value"] < _SIGNIFICANT]):
        sentences.append(f"The classes of {outputs[0]} differ most in {listed(clear[:3])}.")
    for output in outputs.intersection(r.index, sort=False)[:5]:
        links = r[output].drop(outputs, errors="ignore").dropna().sort_values(key=abs, ascending=False)[:3]
        if len(links):
            closest = listed(f"{name} (r = {value:.2f})" for name, value in links.items())
            sentences.append(f"Of the number inputs, {output} goes most closely with {closest}.")
    return sentences
