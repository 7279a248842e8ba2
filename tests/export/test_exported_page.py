import math

import numpy as np
import pytest
from support import odd_cells
from support.page import copy, paste, values
from support.random_models import assert_same, cells_of, random_model, random_rows

from xlnn.reading.dates import date_text


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_the_form_predicts_what_is_entered(browser, show, seed):
    model = random_model(seed)
    show(model)
    assert browser.each("label span", "textContent") == [item.name for item in model.coding.inputs]
    assert not np.isnan(values(browser, "output")).any()
    for row in random_rows(model, seed, 3):
        for at, item in enumerate(model.coding.inputs):
            box = f"#input-{at + 1}"
            if item.kind == "boolean":
                row[at] = row[at] == 1
                for _ in range(2 if browser.each(box, "checked") == [row[at]] else 1):
                    browser.click(box)
            elif math.isnan(row[at]) or (item.kind == "category" and row[at] < 0):
                row[at] = np.nan
                browser.choose(box, "")
            elif item.kind == "number":
                browser.type(box, f"{row[at]:.4f}")
            else:
                browser.choose(box, date_text(row[at]) if item.kind == "date" else item.levels[int(row[at])])
        assert_same(values(browser, "output"), model.predict(row[None])[0])


@pytest.mark.parametrize(
    ("seed", "headed", "separator"), [(0, True, "\t"), (1, False, "\t"), (2, True, ","), (3, True, ";")]
)
def test_pasted_rows_are_predicted_and_can_be_copied(browser, show, seed, headed, separator):
    model = random_model(seed)
    x = random_rows(model, seed)
    rows = cells_of(model, x)
    if headed:
        rows = [["Other", *row[::-1]] for row in [[item.name for item in model.coding.inputs], *rows]]
    show(model)
    assert_same(paste(browser, rows, separator), model.predict(x).ravel())
    expected = np.stack(model.assess(x, 0.9)[:3], axis=2).reshape(len(x), -1)
    assert_same([[cell or "nan" for cell in line[:-1]] for line in copy(browser)[headed:]], expected)


def test_the_decimal_mark_comes_from_the_pasted_numbers(browser, show):
    model = odd_cells.telling_model()
    show(model)
    for texts, meant in [
        (["1.234", "2,5"], [1234.0, 2.5]),
        (["1,234", "2.5"], [1234.0, 2.5]),
        (["1,234", "2,5"], [1.234, 2.5]),
    ]:
        found = paste(browser, [[text, *odd_cells.USUAL[1:]] for text in texts])
        assert_same(found, odd_cells.predicted(model, [[number, *odd_cells.USUAL[1:]] for number in meant]).ravel())
    assert np.isnan(paste(browser, [["1,234", *odd_cells.USUAL[1:]]])).all()
    assert "could have decimals or thousands" in browser.each("#table", "textContent")[0]


def test_dates_as_excel_shows_them(browser, show):
    model = odd_cells.telling_model()
    show(model)
    rows = [[1.0, day, "Ash", 1.0] for day in ("1/3/2024 6:00", "27.3.2024", 45352.25, 45378.0, 45294.25)]
    assert_same(paste(browser, rows[:2]), odd_cells.predicted(model, rows[2:4]).ravel())
    assert paste(browser, rows[:1]) == []
    assert "day first or month first" in browser.each("#status", "textContent")[0]
    browser.choose("#order", "month")
    assert_same(paste(browser, rows[:1]), odd_cells.predicted(model, rows[4:]).ravel())


def test_mistakes_get_words_and_no_number(browser, show):
    show(odd_cells.telling_model())
    assert paste(browser, [["Net size", "Sold", "Twon", "Doors"], odd_cells.USUAL]) == []
    assert "has no Town" in browser.each("#status", "textContent")[0]
    found = paste(browser, [odd_cells.USUAL, [], odd_cells.USUAL[1:], odd_cells.USUAL])
    assert np.isnan(found).tolist() == [False, True, True, False]
    browser.type("#input-1", "1e")
    assert np.isnan(values(browser, "output")).all()
