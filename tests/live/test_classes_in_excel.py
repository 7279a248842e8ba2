import numpy as np
import pandas as pd
from support.live_user import BARE, QUICK, open_book, press

import xlnn


def test_a_cut_off_is_followed_at_once_and_stays_through_train(calc, tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "book.xlsx"
    age = rng.normal(size=100)
    pd.DataFrame({"Age": age, "Plan": np.where(age > rng.logistic(size=100), "1-2 years", "=none")}).to_csv(
        tmp_path / "plans.csv", index=False
    )
    xlnn.run_job("train", tmp_path / "plans.csv", path, target="Plan", **QUICK, **BARE | {"test_detailed": True})
    book = open_book(calc, path)
    sheet = book.sheets["NNP_TestScore"]
    assert sheet["E11:E12"].value == ["Class of interest", "Cut-off"]
    before = sheet["F7:G8"].value
    sheet["F12"].value = 0.1
    typed = sheet["F7:G8"].value
    assert typed != before
    assert press(calc, "run") == []
    sheet = book.sheets["NNP_TestScore"]
    assert (sheet["F12"].value, sheet["F7:G8"].value) == (0.1, typed)
    assert not [sheet.name for sheet in book.sheets if "kept" in sheet.name]
