"""Writes sheets in the working folder, and loads them."""

import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

import openpyxl
import pytest

from sweep.config.config import Overrides
from sweep.config.load import load_config
from sweep.errors import ConfigError
from tests.config.support import MODEL

SPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "table", "text", "manifest", "calcext")
)


def write(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def xlsx(rows, name="t.xlsx", edit=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    edit(book.active)
    book.save(name)
    return name


def ods_cell(value):
    """Text that starts with `<table:` is a cell's own XML."""
    if value is None:
        return "<table:table-cell/>"
    if isinstance(value, str) and value.startswith("<table:"):
        return value
    typed = 'office:value-type="string"'
    if isinstance(value, bool):
        typed = f'office:value-type="boolean" office:boolean-value="{str(value).lower()}"'
    elif not isinstance(value, str):
        typed = f'office:value-type="float" office:value="{value}"'
    lines = "".join(f"<text:p>{escape(line)}</text:p>" for line in str(value).split("\n"))
    return f"<table:table-cell {typed}>{lines}</table:table-cell>"


def ods(rows, repeats=1, visibility="visible"):
    """These are of the last row. Empty rows follow it to the sheet's end, as in LibreOffice."""
    row = "<table:table-row {}>{}</table:table-row>".format
    last = f'table:number-rows-repeated="{repeats}" table:visibility="{visibility}"'
    counts = [""] * (len(rows) - 1) + [last]
    body = "".join(row(n, "".join(map(ods_cell, r))) for n, r in zip(counts, rows, strict=True))
    body += row(
        'table:number-rows-repeated="1048000"',
        '<table:table-cell table:number-columns-repeated="16384"/>',
    )
    with zipfile.ZipFile("t.ods", "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", f"<manifest:manifest {SPACES}/>")
        file.writestr(
            "content.xml",
            f"<office:document-content {SPACES}><office:body><office:spreadsheet>"
            f'<table:table table:name="Sheet">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return "t.ods"


def config(file, options="", *sets, more=""):
    write("game.yaml", f"tables:\n  t: {{file: {file}, {options}}}\n{MODEL}{more}")
    return load_config("game.yaml", Overrides(sets=sets))


def table(file, options="", *sets):
    """The table's value, which must come with no warning."""
    loaded = config(file, options, *sets)
    assert not loaded.warnings
    return loaded.cells.constants["t"]


def refusal(file, options="", *sets, more=""):
    """The text of the one problem."""
    with pytest.raises(ConfigError) as caught:
        config(file, options, *sets, more=more)
    (problem,) = caught.value.problems
    assert problem.place and problem.fix
    return str(problem)
