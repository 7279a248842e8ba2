import os
import re
import subprocess
import sys
import zipfile
from collections import Counter

import pytest
from lxml import etree
from olefile import OleFileIO
from oletools.olevba import VBA_Parser
from pyvbaanalysis import ConditionalCompilationEnvironment, analyze_office_file
from support.tools import schema_errors
from support.vba_excel import PLATFORMS

from xlnn.addin import commands, vba
from xlnn.addin.signatures import FUNCTIONS
from xlnn.export import SUFFIXES
from xlnn.jobs import JOBS
from xlnn.problems import Problem


@pytest.fixture(scope="module")
def sources(xlam):
    """The modules as another reader than the one that wrote them finds them."""
    return {name.rpartition(".")[0]: code for _, _, name, code in VBA_Parser(str(xlam)).extract_macros()}


@pytest.fixture(scope="module")
def ribbon(xlam):
    with zipfile.ZipFile(xlam) as package:
        relationships = etree.fromstring(package.read("_rels/.rels"))
        (target,) = [each.get("Target") for each in relationships if each.get("Type").endswith("/ui/extensibility")]
        return etree.fromstring(package.read(target))


def test_another_process_builds_the_same_bytes(xlam, tmp_path):
    code = "import pathlib, xlnn.addin.commands as c; c.build(pathlib.Path('again.xlam'))"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=os.environ | {"TZ": "Asia/Tokyo"}, check=True)
    assert (tmp_path / "again.xlam").read_bytes() == xlam.read_bytes()
    assert sys.prefix.encode() not in xlam.read_bytes()


def test_build_refuses_another_kind_of_file_and_a_missing_folder(tmp_path):
    (tmp_path / "data.xlsx").write_text("precious")
    with pytest.raises(Problem, match=r"data\.xlam"):
        commands.build(tmp_path / "data.xlsx")
    assert (tmp_path / "data.xlsx").read_text() == "precious"
    with pytest.raises(Problem, match="nowhere"):
        commands.build(tmp_path / "nowhere" / "xlnn.xlam")


def test_the_package_is_valid(xlam):
    assert schema_errors(xlam) == []


def test_olevba_reads_back_every_module(sources):
    written = vba.modules() | {"ThisWorkbook": vba.part("ThisWorkbook.cls"), "Sheet1": "Option Explicit\n"}
    assert set(sources) == set(written)
    for name, source in written.items():
        assert re.sub(r"(?m)^Attribute VB_.*\n", "", sources[name]) == source.replace("\n", "\r\n")


def test_the_project_holds_no_compiled_code(xlam):
    """[MS-OVBA] 2.3.4.1 and 2.3.4.3. Compressed source starts with the byte 1, and then a chunk whose mark is 0b011."""
    with zipfile.ZipFile(xlam) as package:
        storage = OleFileIO(package.read("xl/vbaProject.bin"))
    streams = {path[-1]: storage.openstream(path).read() for path in storage.listdir() if path[0] == "VBA"}
    project = streams.pop("_VBA_PROJECT")
    assert (project[:5].hex(), len(project)) == ("cc61ffff00", 7)
    assert {(stream[0], stream[2] >> 4 & 7) for stream in streams.values()} == {(1, 0b011)}


@pytest.mark.parametrize("platform", PLATFORMS)
def test_every_name_and_argument_resolves(xlam, platform):
    environment = ConditionalCompilationEnvironment(compiler_constants=PLATFORMS[platform] | {"VBA7": True})
    found = analyze_office_file(xlam, conditional_compilation=environment)
    assert "XlnnFunctions" in found
    messages = [each.message for problems in found.values() for each in problems]
    # The analyzer knows only Windows' VBA library.
    assert [text for text in messages if platform != "mac" or "defined: 'AppleScriptTask'" not in text] == []


def test_lines_and_descriptions_are_within_excels_limits(sources):
    assert max(len(line) for source in sources.values() for line in source.splitlines()) < 1024
    assert max(len(each.help) for function in FUNCTIONS for each in (function, *function.arguments)) <= 255


def test_nothing_runs_code_by_name_or_reads_xlwings_settings(sources):
    code = "\n".join(line for source in sources.values() for line in source.splitlines() if line.lstrip()[:1] != "'")
    risky = (
        r"\.Run\b|\.Exec\b|\.Eval\b|\bShell[ (]|OnTime|MacScript|CallByName|RunPython|GetConfig|\.conf|Volatile|\.pro\b"
    )
    assert re.findall(risky, code) == []


def test_xlwings_licence_travels_with_its_code(sources):
    assert "Zoomer Analytics" in sources["xlwings"]


def test_an_xlwings_that_starts_python_otherwise_is_refused():
    with pytest.raises(Problem, match="version of xlwings"):
        vba._from_xlwings("Function Connect()\nEnd Function\n")


def test_only_the_worksheet_functions_show_in_the_wizard(sources):
    public = [source for source in sources.values() if "Option Private Module" not in source]
    shown = re.findall(r"(?m)^(?:Public )?Function (\w+)", "\n".join(public))
    assert shown == [function.name for function in FUNCTIONS]


def test_ids_and_key_tips_do_not_repeat(ribbon):
    ids = Counter(ribbon.xpath("//@id"))
    assert [name for name, count in ids.items() if count > 1] == []
    keys = ribbon.xpath("//*[local-name() = 'group']/*/@keytip")
    assert [(a, b) for i, a in enumerate(keys) for j, b in enumerate(keys) if i != j and b.startswith(a)] == []
    letters = [re.search("&(.)", each.get("label"))[1].upper() for each in ribbon.find(".//{*}menu")]
    assert len(set(letters)) == len(letters)


def test_every_button_has_a_control_with_icon_tips_and_key(ribbon):
    controls = [control for group in ribbon.iter("{*}group") for control in group]
    faces = [control[0] if control.tag.endswith("splitButton") else control for control in controls]
    assert sorted(face.get("tag", "export") for face in faces) == sorted(
        [*JOBS.keys() - {"train"}, "export", "example", "check", "help"]
    )
    for control, face in zip(controls, faces, strict=True):
        assert {"label", "imageMso", "screentip", "supertip", "keytip"} <= {*control.keys(), *face.keys()}


def test_few_buttons_are_large_and_they_lead_their_groups(ribbon):
    groups = [[control.get("size") == "large" for control in group] for group in ribbon.iter("{*}group")]
    assert sum(map(sum, groups)) == 5
    assert all(sizes == sorted(sizes, reverse=True) for sizes in groups)


def test_the_export_menu_has_every_format(ribbon):
    assert sorted(f".{item.get('tag')}" for item in ribbon.find(".//{*}menu")) == sorted(SUFFIXES.values())
