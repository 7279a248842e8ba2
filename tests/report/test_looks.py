import re
import subprocess
from graphlib import TopologicalSorter

import numpy as np
import pandas as pd
import pytest
from support.scored import fit_line
from support.tools import convert, need

from xlnn.data.dataset import Variable
from xlnn.export.start import start_row
from xlnn.jobs.on_files import run_on_file
from xlnn.problems import Problem
from xlnn.report.render.blocks import Chart, Charts, Column, Series, Sheet, Table, Text
from xlnn.report.render.layout import PAGE_PIXELS, ROW_PIXELS, Layout
from xlnn.report.render.looks import amount_format, tick_format
from xlnn.report.render.printing import Pages, pages_of
from xlnn.report.results.scores import score_sheets
from xlnn.report.stored.lambdas import lambda_names
from xlnn.settings import choose


@pytest.mark.parametrize(
    ("largest", "step", "looks"),
    [
        (0, 0, "General"),
        (3, 0.2, "General"),
        (30_000, 1500, "#,##0"),
        (5e8, 2e7, '#,##0,,"M"'),
        (5e8, 2e5, "#,##0"),
        (2e11, 1e10, '#,##0,,,"B"'),
        (2e-8, 1e-9, "0.0E+00"),
        (2e20, 1e17, "0.000E+00"),
    ],
)
def test_axis_labels_are_short_and_differ(largest, step, looks):
    assert tick_format(largest, step) == looks


def test_values_far_from_zero_show_their_differences():
    assert amount_format(Variable("y"), np.array([2000.011, 2000.034, np.nan, 2000.052])) == "#,##0.0000"


def test_no_cell_is_too_narrow_for_its_number(houses, tmp_path):
    old = pd.Timestamp("1890-01-01") + pd.to_timedelta(houses.Size.round() * 30, "D")
    frame = houses.assign(Price=-(houses.Price**5), Built=old, Sold=old + pd.to_timedelta(houses.Garage * 99, "D"))
    frame.to_csv(tmp_path / "wide.csv", index=False)
    given = {"target": ["Price", "Sold"], "hidden": 0, "epochs": 5, "simulate_rows": 30, "new_data": "wide.csv"}
    book, _ = run_on_file("train", tmp_path / "wide.csv", given)
    printed = subprocess.run([need("pdftotext"), convert(book, "pdf"), "-"], check=True, capture_output=True).stdout
    assert b"day -" in printed
    assert b"###" not in printed


def test_a_score_sheet_is_about_a_page_wide(houses):
    layout = Layout(score_sheets(fit_line(houses))[0])
    assert sum(map(layout.pixels, range(layout.page.right + 1))) < 1.15 * PAGE_PIXELS


def test_no_chart_is_cut_by_a_page_and_a_wide_table_takes_several():
    table = Table([Column("x", [1, 2])])
    charts = Charts([Chart("line", "t", [Series("s", table.ref(0), table.ref(0))])], 25)
    layout = Layout(Sheet("S", "Title", [table, Text("a"), charts, charts, charts, charts]))
    assert 2 * 25 * ROW_PIXELS < 1.28 * PAGE_PIXELS < 3 * 25 * ROW_PIXELS
    assert pages_of(layout) == Pages(1, 0, [layout.charts[2].top], is_landscape=False)
    assert pages_of(Layout(Sheet("S", "Title", [Table([Column("x", [1])] * 70)]))).across == 4


def test_the_calculator_starts_from_typical_values(houses):
    fitted = fit_line(houses, partition="none")
    size, age, town, garage = start_row(fitted.model)
    assert (size, age, garage) == pytest.approx(houses[["Size", "Age", "Garage"]].median().tolist(), abs=1)
    assert fitted.dataset.inputs[2].levels[int(town)] == houses.Town.mode()[0]


def test_no_step_of_the_lambda_leads_back_to_itself():
    """LibreOffice hangs on such a name when a sheet is copied."""
    calls = {name: set(re.findall(r"NNP_Step_\w+", text)) for name, text in lambda_names("NNP", None).items()}
    assert len(list(TopologicalSorter(calls).static_order())) == len(calls)


@pytest.mark.parametrize("prefix", ["C1", "r2d2", "RC3_x"])
def test_a_prefix_that_would_make_names_like_addresses_is_refused(prefix):
    with pytest.raises(Problem, match="not like R1 or C1"):
        choose({"model": prefix})
