"""NNP_Compare: the workbook's models side by side."""

from xlnn.analysis.decisions.compare import Comparison
from xlnn.reading.labels import as_percent
from xlnn.report.render.blocks import Block, Chart, Charts, Series, Sheet, Text
from xlnn.report.render.looks import PERCENT, number_format
from xlnn.report.results.blocks.studies import bullets, opening, table_of
from xlnn.settings import Settings

_OF_AMOUNTS = (
    "RMSE and MAD are typical errors, so lower is better. R² is the share of the variation that a model explains."
)
_OF_CLASSES = (
    "Log loss is the error of the probabilities, so lower is better. Accuracy is the share of rows that get the right "
    "class. AUC runs from 0.5 for a guess to 1 for a model that tells the classes apart without fail."
)
_OF_ALL = (
    "A model is clearly worse if chance would seldom give so large a gap on these rows. If you choose among many "
    "models by these rows, the winner's error on later rows will be a little higher."
)


def compare_sheet(result: Comparison, notes: list[str], settings: Settings) -> Sheet:
    inside, width = f"Inside the {as_percent(settings.interval_level)} interval", "Width of the interval"
    headings = {"model": "Model", "verdict": "Verdict", "rmse": "RMSE", "mad": "MAD", "r2": "R²", "coverage": inside}
    headings |= {"width": width, "log_loss": "Log loss", "accuracy": "Accuracy", "auc": "AUC"}
    headings |= {"inputs": "Inputs", "weights": "Weights"}
    formats = {"R²": PERCENT, inside: PERCENT, "Accuracy": PERCENT, "Log loss": "0.000", "AUC": "0.000"}
    blocks: list[Block] = opening(result.summary)
    every = result.table.reindex(columns=list(headings)).rename(columns=headings)
    for _, frame in every.groupby([result.table["output"], every["RMSE"].isna()], sort=False):
        output, frame = str(result.table["output"][frame.index[0]]), frame.dropna(axis=1, how="all")
        error = str(frame.columns[2])
        in_its_units = dict.fromkeys(("RMSE", "MAD", width), number_format(frame[error]))
        table = table_of(frame, output, formats | in_its_units, len(frame) > 1)
        blocks.append(table)
        if len(frame) > 1:
            bars = [Series(error, table.ref(0), table.ref(2), "bars")]
            level, upright = {"label_position": "high", "min": 0}, {"reverse": True, "interval_unit": 1}
            chart = Chart("bar", f"{error} of {output}: shorter is better", bars, None, None, level, upright, 700)
            blocks.append(Charts([chart], 6 + len(frame)))
    about = [text for name, text in (("rmse", _OF_AMOUNTS), ("log_loss", _OF_CLASSES)) if name in result.table]
    blocks += [Text(" ".join([*about, _OF_ALL]), "note"), *bullets("Notes", notes)]
    return Sheet(f"{settings.model}_Compare", "The models side by side", blocks)
