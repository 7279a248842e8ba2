"""Flags as a stranger types them, and faults around the command."""

import io
import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.books import sheet_names

from xlnn import limits
from xlnn.cli import main
from xlnn.cli.arguments import COMMANDS, parse_arguments
from xlnn.jobs import JOBS, before_training, train
from xlnn.settings import DECLARED, choose

USES = {name: command.uses for name, command in COMMANDS.items() if "model" in command.uses}


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (["--bias", "off"], {"bias": "off"}),
        (["--bias", "False"], {"bias": "off"}),
        (["--refit"], {"refit": True}),
        (["--refit", "--seed", ""], {"refit": True, "seed": None}),
        (["--refit", "no"], {"refit": False}),
        (["--batch-size", "all"], {"batch_size": "all", "method": "backprop"}),
        (["--partition", "thirds"], {"partition": (100 / 3,) * 3}),
        (["--hidden", "0"], {"hidden": ()}),
        (["--hidden=8x4", "--learning_rate", "0.5"], {"hidden": (8, 4), "learning_rate": 0.5}),
        (["--lower-limit", "-1e3", "--upper-limit", "-5"], {"lower_limit": -1000, "upper_limit": -5}),
        (["--expression", "-[@Price]"], {"expression": "-[@Price]"}),
        (["--expression", "=[@Price]=1"], {"expression": "=[@Price]=1"}),
        (["--r2-threshold", "off", "--acceptable-error", "OFF"], {"r2_threshold": None, "method": "automatic"}),
        (["--ignore", "A", "--ignore", "B,C"], {"ignore": ("A,B,C",)}),
        (["--bounds", "A=-1:2", "--bounds", "B, c=0"], {"bounds": {"A": (-1, 2), "B, c": (0, None)}}),
    ],
)
@pytest.mark.parametrize("file_first", [True, False])
def test_flags_as_they_are_typed(typed, meant, file_first):
    args = parse_arguments(["run", "b.xlsx", *typed] if file_first else ["run", *typed, "b.xlsx"])
    chosen = choose(args.given)
    assert {key: getattr(chosen, key) for key in meant} == meant
    assert list(map(str, args.files)) == ["b.xlsx"]


@pytest.mark.parametrize("command", USES)
def test_a_command_offers_the_settings_that_it_uses_and_refuses_the_rest(xlnn, capsys, command):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    offered = [
        line.split()[0][2:].replace("-", "_") for line in capsys.readouterr().out.split("\n") if line[:4] == "  --"
    ]
    assert sorted(DECLARED.keys() & offered) == sorted(USES[command])
    unused = next(name for name in DECLARED if name not in USES[command])
    needed = {"predict": ["d.csv"], "export": ["--to", "js", "--out", "m.js"]}.get(command, [])
    assert f"{unused} has no effect on xlnn {command}" in xlnn(command, "b.xlsx", *needed, f"--{unused}", "1", status=2)


def test_every_job_and_every_setting_has_a_use():
    assert JOBS.keys() <= USES.keys()
    assert {name for names in USES.values() for name in names} == DECLARED.keys()


def test_permutation_importance_trains_nothing_and_so_refuses_a_network(xlnn, ready):
    assert "no effect on permutation importance" in xlnn("importance", ready, "--hidden", "4", status=2)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--target", "Prise"], "Did you mean Price?"),
        ([], "which column to predict"),
        (["--target", "Price", "--method", "adam", "--momentum", "0.5"], "momentum has no effect while method is adam"),
        (["--target", "Price", "--epochs", "many"], "epochs cannot be 'many'"),
        (["--target", "Price", "--sheet", "Nope"], "no sheet named Nope"),
        (["--target", "Price", "--range", "nowhere"], "range nowhere"),
        (["--target", "Price", "--epoch", "3"], "Did you mean epochs?"),
        (["--target", "Price", "--expression", "[@Sise]*2"], "Sise"),
        (["--target", "Price", "--ignore", "Age", "Town"], "commas between"),
        (["--target", "Price", "--epochs"], "--epochs: expected one argument"),
        (["--target", "Price", "--interval-level", "150%"], "cannot be '150%'"),
        (["--target", "Price", "--out", "none/b.xlsx"], "no folder"),
        (["--target", "Price", "--out", "b.csv"], "ends in .xlsx"),
        (["--target", "Price", "--out", "x" * 300 + ".xlsx"], "--out names the file"),
        (["--target", "Price", "--targets-from", "x" * 300 + ".csv"], "xxx"),
        (["--target", "Price", "--start-from", "stored"], "no stored model"),
        (["--target", "Price", "--new-data", "no.csv", "--lower-limit", "2", "--upper-limit", "1"], "2 things"),
    ],
)
def test_a_mistake_gets_a_message_and_changes_nothing(xlnn, book, no_training, arguments, words):
    no_training()
    before = book.read_bytes()
    assert words in xlnn("train", book, *arguments, status=2)
    assert book.read_bytes() == before


def test_help_needs_no_numpy():
    code = "import sys; from xlnn.cli import main; main([]); print('numpy' in sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "train" in printed
    assert printed.endswith("False\n")


def test_the_program_prints_json_alone(book, lean):
    command = [sys.executable, "-m", "xlnn", "train", book, "--target", "Price", "--json", *lean]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert {"scores", "sheets", "notes"} <= json.loads(done.stdout).keys()
    assert done.stderr == ""


def test_a_misspelled_target_is_one_problem(xlnn, ready):
    assert xlnn("run", ready, "--target", "Prise", status=2).endswith("names. Did you mean Price?\n")


def test_a_file_of_another_kind_is_named(xlnn, tmp_path):
    (tmp_path / "table.json").write_text("{}")
    assert ".csv" in xlnn("train", "table.json", status=2)


def test_json_of_a_failure_is_nothing_and_a_queue_names_its_problems(xlnn, ready, capsys):
    assert main(["run", "gone.xlsx", "--json"]) == 2
    assert capsys.readouterr().out == ""
    assert main(["run", "gone.xlsx", str(ready), "--json"]) == 2
    gone, done = json.loads(capsys.readouterr().out)["books"].values()
    assert "no file" in gone["problem"]
    assert done["scores"]["test"]["n"] == 48


@pytest.mark.parametrize("stage", ["workspace.prepare", "train.fit_dataset", "training_results.score_sheets", None])
@pytest.mark.parametrize(
    ("fault", "status", "words"), [(KeyboardInterrupt, 130, "Stopped"), (MemoryError, 2, "memory")]
)
def test_a_fault_at_any_stage_leaves_the_workbook(xlnn, ready, monkeypatch, stage, fault, status, words):
    def fail(*_):
        raise fault

    monkeypatch.setattr(f"xlnn.jobs.{stage}" if stage else "os.fsync", fail)
    before = ready.read_bytes()
    assert words in xlnn("run", ready, status=status)
    assert (ready.read_bytes(), list(ready.parent.iterdir())) == (before, [ready])


def test_ctrl_c_in_training_keeps_that_model_and_ends_the_queue(xlnn, ready, monkeypatch):
    def interrupted(*arguments, fit=train.fit_dataset):
        fitted = fit(*arguments)
        return replace(fitted, trained=replace(fitted.trained, interrupted=True, stopped="You stopped it."))

    monkeypatch.setattr(train, "fit_dataset", interrupted)
    ready.with_name("next.xlsx").write_bytes(ready.read_bytes())
    assert "Stopped after" in xlnn("run", ready, "next.xlsx", status=130)
    assert ["NNP_Stored" in sheet_names(book) for book in (ready, ready.with_name("next.xlsx"))] == [True, False]
    assert xlnn("run", ready)["summary"][-1] == "You stopped it."


def test_a_console_that_has_only_ascii(xlnn, houses, monkeypatch, lean):
    houses.rename(columns={"Price": "Größe"}).to_csv("h.csv", index=False)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(console := io.BytesIO(), "ascii"))
    assert main(["train", "h.csv", "--target", "Größe", *lean]) == 0
    with pytest.raises(SystemExit, match="0"):
        main(["train", "--help"])
    assert b"Gr??e" in console.getvalue()


def test_a_copy_that_would_lose_a_model_is_refused_before_training(xlnn, ready, no_training):
    for _ in range(2):
        xlnn("run", ready, "--out", "copy.xlsx", "--model", "A")
    no_training()
    for command in ("run", "--model", "B"), ("explore",):
        assert "would lose the model" in xlnn(*command, ready, "--out", "copy.xlsx", status=2)


def test_details_too_long_for_a_sheet_are_refused_before_training(xlnn, ready, monkeypatch, no_training):
    monkeypatch.setattr(before_training, "_MOST_DETAILS", 100)
    no_training()
    assert "Turn training_detailed off" in xlnn("run", ready, "--training-detailed", status=2)


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
@pytest.mark.parametrize("past", ["rows", "columns", "levels", "weights"])
def test_past_a_limit_the_refusal_is_quick_and_small(tmp_path, past):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 * 2**30,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    rows = {"rows": limits.SHEET_ROWS + 1, "levels": limits.LEVELS + 1}.get(past, 9)
    columns = limits.SHEET_COLUMNS + 1 if past == "columns" else 2
    frame = pd.DataFrame(np.arange(rows * columns).reshape(rows, -1) % 99_991).add_prefix("x")
    frame.to_csv(tmp_path / "big.csv", index=False)
    flags = {"levels": ["--categorical", "x1"], "weights": ["--hidden", "100000,100000"]}.get(past, [])
    done = subprocess.run(
        [sys.executable, "-m", "xlnn", "train", tmp_path / "big.csv", "--target", "x0", *flags],
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=cap,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    assert done.returncode == 2
    assert all(word in done.stderr for word in (past, "limit"))
