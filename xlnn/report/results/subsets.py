"""The part of NNP_Importance that ranks subsets of the inputs."""

from xlnn.analysis.studies.subsets import Subsets
from xlnn.reading.labels import in_words
from xlnn.report.render.blocks import Block, Table, Text
from xlnn.report.render.looks import GENERAL
from xlnn.report.results.blocks.studies import table_of
from xlnn.report.results.importance import MOST_BARS, Preface, bars
from xlnn.report.results.search import CRITERIA, CRITERIA_FORMATS


def subsets_preface(subsets: Subsets) -> Preface:
    heading = "Inputs left out" if subsets.left_out else "Inputs"
    title = "Trained without each subset, the most missed first" if subsets.left_out else "Trained on each subset alone"
    table = table_of(subsets.table.rename(columns={"Inputs": heading}), title, CRITERIA_FORMATS, first_wins=True)
    whole = f"With every input, SBC is {in_words(subsets.all_inputs['SBC'])}."
    blocks: list[Block] = [Text(f"{CRITERIA} {whole}", "note"), table]
    chart_data: list[Table] = []
    done = subsets.table.dropna(subset="Rank")[:MOST_BARS]
    if len(done):
        error = f"Training {subsets.loss.name}"
        chart_data.append(table_of(done[["Inputs", error]], "Chart data: subsets"))
        what = f"{error} without these inputs" if subsets.left_out else f"{error} from these inputs alone"
        blocks.insert(0, bars(chart_data[-1], 0, 1, what, GENERAL, 972))
    return Preface(subsets.summary, blocks, chart_data)
