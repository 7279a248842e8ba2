"""The Help button: the manual as one page, which needs no connection."""

import base64
import os
import re
import subprocess
import tempfile
import webbrowser
from importlib.resources import files
from pathlib import Path

from markdown_it import MarkdownIt

from xlnn.hosts.live import excel

_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>xlnn manual</title><style>
body {{ font: 16px/1.5 system-ui, sans-serif; color: #1f2937; max-width: 60em; margin: 2em auto; padding: 0 1em }}
h1, h2 {{ color: #1f3864 }} section {{ margin-bottom: 5em }} img {{ max-width: 100% }}
table {{ border-collapse: collapse }}
td, th {{ border-bottom: 1px solid #d9dee7; padding: .3em .7em; text-align: left }}
pre {{ background: #f1f4f9; padding: 1em; overflow-x: auto }}
</style>{}</html>"""


def manual_page() -> str:
    """The pages in the order in which the contents page links to them."""
    docs = files("xlnn_docs")
    contents = (docs / "README.md").read_text("utf-8")
    markdown = MarkdownIt().enable("table")
    sections = []
    for name in dict.fromkeys(["README", *re.findall(r"\]\(([\w-]+)\.md", contents)]):
        html = markdown.render((docs / f"{name}.md").read_text("utf-8"))
        # Headings have no anchors here, so a link to one leads to the start of its page.
        html = re.sub(r'href="#[^"]*"', f'href="#{name}"', html)
        sections.append(f'<section id="{name}">{html}</section>')
    page = re.sub(r'href="([\w-]+)\.md[^"]*"', r'href="#\1"', _PAGE.format("".join(sections)))

    def embedded(picture: re.Match[str]) -> str:
        return f'src="data:image/png;base64,{base64.b64encode((docs / picture[1]).read_bytes()).decode()}"'

    return re.sub(r'src="([\w/-]+\.png)"', embedded, page)


def open_manual() -> None:
    page = Path(tempfile.mkdtemp(prefix="xlnn-"), "manual.html")
    page.write_text(manual_page(), "utf-8")
    if excel.WINDOWS:
        # A browser that this process started would be ended with Excel, and all its tabs with it.
        subprocess.run([Path(os.environ["SYSTEMROOT"], "explorer.exe"), page], check=False)
    else:
        webbrowser.open(page.as_uri())
