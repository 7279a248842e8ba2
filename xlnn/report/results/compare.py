"""NNP_Compare: the workbook's models side by side."""

from xlnn.analysis.decisions.compare import Comparison
from xlnn.report.render.blocks import Block, Chart, Charts, Series, Sheet, Text
from xlnn.report.render.looks import PERCENT, number_format
from xlnn.report.results.blocks.studies import bullets, opening, table_of
from xlnn.settings import Settings

_ABOUT = (
    "RMSE and MAD are typical errors, so lower is better. R² is the share of the variation that a model explains. A "
    "model is clearly worse if chance would seldom give so large a gap on these rows. If you choose among many models "
    "by these rows, the winner's error on later rows will be a little higher."
)


def compare_sheet(result: Comparison, notes: list[str], settings: Settings) -> Sheet:
    inside = f"Inside the {100 * settings.interval_level:.6g}% interval"
    headings = {"model": "Model", "verdict": "Verdict", "rmse": "RMSE", "mad": "MAD", "r2": "R²", "coverage": inside}
    headings |= {"width": "Width of the interval", "inputs": "Inputs", "weights": "Weights"}
    blocks: list[Block] = opening(result.summary)
    for output, frame in result.table.groupby("output", sort=False):
        errors = number_format(frame["rmse"])
        formats = {"R²": PERCENT, inside: PERCENT} | dict.fromkeys(("RMSE", "MAD", headings["width"]), errors)
        table = table_of(frame[list(headings)].rename(columns=headings), str(output), formats, len(frame) > 1)
        blocks.append(table)
        if len(frame) > 1:
            bars = [Series("RMSE", table.ref(0), table.ref(2), "bars")]
            level, upright = {"label_position": "high", "min": 0}, {"reverse": True, "interval_unit": 1}
            chart = Chart("bar", f"Typical error in {output} (RMSE)", bars, None, None, level, upright, 700)
            blocks.append(Charts([chart], 6 + len(frame)))
    blocks += [Text(_ABOUT, "note"), *bullets("Notes", notes)]
    return Sheet(f"{settings.model}_Compare", "The models side by side", blocks)
