"""Programs that stand in for Excel: LibreOffice and a validator of the file format."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest


def need(program):
    """The program's path."""
    return shutil.which(program) or lacking(f"{program} is not installed")


def lacking(what):
    """Skips the test on a user's machine, and fails it in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


_RECALCULATE_ON_LOAD = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load">
<prop oor:name="OOXMLRecalcMode"><value>0</value></prop></item>
</oor:items>"""


def convert(book, to="xlsx"):
    """Have LibreOffice open the workbook, compute every formula afresh and save it. Gives the new file."""
    out = Path(tempfile.mkdtemp(dir=Path(book).parent))
    with tempfile.TemporaryDirectory() as profile:
        (Path(profile) / "user").mkdir()
        (Path(profile) / "user" / "registrymodifications.xcu").write_text(_RECALCULATE_ON_LOAD)
        command = [need("soffice"), f"-env:UserInstallation={Path(profile).as_uri()}", "--headless", "--convert-to", to]
        subprocess.run([*command, "--outdir", out, book], check=True, capture_output=True, timeout=600)
    (converted,) = out.iterdir()
    return converted


def pictures(book, dpi=80):
    """The first printed page of each sheet as a PNG file, for looking at the sheets."""
    pdf = convert(book, "pdf")
    text = subprocess.run([need("pdftotext"), "-bbox", pdf, "-"], check=True, capture_output=True, text=True).stdout
    found = []
    for number, page in enumerate(text.split("<page ")[1:], 1):
        # Only the first page of a sheet has the links to the others.
        if ">Setup<" in page or ">Summary<" in page or number == 1:
            stem = pdf.parent / f"page{number:03}"
            options = ["-png", "-singlefile", "-r", str(dpi), "-f", str(number)]
            subprocess.run([need("pdftoppm"), *options, pdf, stem], check=True)
            found.append(stem.with_suffix(".png"))
    return found


def schema_errors(file):
    """What the Open XML validator finds, as (part, description) pairs."""
    done = subprocess.run([need("ooxml-validator"), file], capture_output=True, text=True, timeout=600, check=False)
    return [(error.get("path"), error["description"]) for error in json.loads(done.stdout)["errors"]]
