"""The list of jobs. Each is a command, a Python call and, with a button, a part of the ribbon."""

from xlnn.jobs import uses
from xlnn.jobs.job import Button, Job, Outcome
from xlnn.report.catalogue import OF_THE_MODEL

__all__ = ["JOBS", "Job", "Outcome"]

_JOBS = (
    Job("train", "set up, then run", uses.WHOLE_SHEET, usage="DATA --target COLUMN"),
    Job(
        "setup",
        "add the NN_Setup sheet, with a proposed role for each column",
        uses.WHOLE_SHEET,
        Button(
            "Model",
            "Set Up",
            "U",
            "ControlProperties",
            "Select your data, or one cell in it. Adds the NN_Setup sheet, where you choose the column to predict.",
        ),
        usage="DATA",
    ),
    Job(
        "run",
        "what the Train button does, with the settings on NN_Setup; several books queue",
        uses.TRAINING,
        Button(
            "Model",
            "Train",
            "T",
            "MacroPlay",
            "Trains a neural network as NN_Setup says, and reports how well it predicts rows that it has not seen.",
        ),
        usage="BOOK...",
        needs_setup=True,
        renews=OF_THE_MODEL,
        module="train",
    ),
    Job(
        "finalize",
        "run, and store the model trained on all rows",
        tuple(name for name in uses.TRAINING if name != "refit"),
        Button(
            "Model",
            "Finalize",
            "F",
            "FileMarkAsFinal",
            "Trains the model again on all of your rows, which usually lowers its error. Do this last.",
        ),
        needs_setup=True,
        renews=OF_THE_MODEL,
        module="train",
    ),
    Job(
        "score",
        "score new rows into NNP_NewScore",
        uses.SCORE,
        Button(
            "Predict",
            "Score New Data",
            "N",
            "ChartTrendline",
            "Predicts new rows with the trained model, each with its interval. Columns match by their headings.",
        ),
        usage="BOOK --new-data WHERE",
    ),
    Job(
        "simulate",
        "predict synthetic rows with the stored model",
        uses.SIMULATE,
        Button(
            "Predict",
            "Simulate",
            "M",
            "WhatIfAnalysisMenu",
            "Draws rows that resemble your data, and charts the spread of their predictions.",
        ),
    ),
    Job(
        "explain",
        "show what each input adds to each row's prediction",
        uses.EXPLAIN,
        Button(
            "Predict",
            "Explain",
            "W",
            "FormulaEvaluate",
            "Shows why a row gets its prediction: how much each input adds or takes off.",
        ),
        renews=("Explain",),
    ),
    Job(
        "optimize",
        "find the inputs that give the highest, the lowest or a given value",
        (*uses.OPTIMIZING, "model"),
        Button(
            "Predict",
            "Optimize",
            "O",
            "GoalSeek",
            "Finds the inputs that give the best prediction. Set the goal and any constraints on NN_Setup.",
        ),
        renews=("Optimize",),
    ),
    Job(
        "explore",
        "describe each column, and how the columns relate",
        uses.EXPLORE,
        Button(
            "Study",
            "Explore",
            "E",
            "ChartTypeXYScatterInsertGallery",
            "Shows how each column is distributed and how the columns go together. Needs no model.",
        ),
        needs_setup=True,
    ),
    Job(
        "search",
        "try networks of many sizes",
        uses.SEARCH,
        Button(
            "Study",
            "Search",
            "S",
            "FindDialog",
            "Trains many networks with different settings, and lists how well each one does.",
        ),
        needs_setup=True,
        renews=("Search",),
    ),
    Job(
        "adopt",
        "put a row of the last search into NN_Setup: the best, or --adopt RANK",
        ("adopt", "model"),
        Button(
            "Study",
            "Use This Row",
            "R",
            "AcceptInvitation",
            "Select a row on the Search sheet. Copies its settings to NN_Setup, ready to train.",
        ),
    ),
    Job(
        "importance",
        "find which inputs matter",
        uses.IMPORTANCE,
        Button(
            "Study",
            "Importance",
            "I",
            "ChartTypeBarInsertGallery",
            "Ranks the inputs by how much the trained model relies on each.",
        ),
        renews=("Importance",),
    ),
    Job(
        "crossvalidate",
        "measure the error on many splits of the rows",
        uses.CROSSVALIDATE,
        Button(
            "Study",
            "Cross-validate",
            "C",
            "RefreshAll",
            "Trains several times, holding out different rows each time, for a steadier measure of the error.",
        ),
        needs_setup=True,
        renews=("CrossValidation",),
    ),
    Job(
        "compare",
        "score the workbook's models side by side, on rows that none of them learned from",
        ("new_data", "model", *uses.COMPARING),
        Button(
            "Study",
            "Compare",
            "P",
            "WindowSideBySide",
            "Shows which of the workbook's models predicts best, on rows that none of them learned from.",
        ),
    ),
)
JOBS = {job.name: job for job in _JOBS}
