"""Puts the page together: its text, its data, its scripts and the chart library."""

import base64
import gzip
import json
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from plotly.offline import get_plotlyjs

from sweep.errors import UsageError, printable
from sweep.runner.summary import counted
from sweep.table.read import open_table
from sweep.targets.agreement import NO_CELL
from sweep.views.answer import Answer
from sweep.views.files import replacing
from sweep.views.ranking import Ranking, rank_results
from sweep.views.report.data import page_data
from sweep.views.report.excerpt import excerpt
from sweep.views.report.keys import keyed_data
from sweep.views.report.lead import extremes, gauges
from sweep.views.results import Results
from sweep.views.show import describe_rows
from sweep.views.terminal import error_notes

SCRIPTS = (
    *("text", "controls", "charts", "ranked", "changes", "keys"),
    *("heat", "trend", "spread", "effects", "table", "main"),
)
MAX_FEATURED = 5
GZIP_LEVEL = 4

_PACKAGE = "sweep.views.report"


def write_report(table: Path, path: Path) -> list[str]:
    """Write the page about a table. Gives notes on what it leaves out."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise UsageError(printable(f"can't write a report to {path}; end its name in .html"))
    with open_table(table) as file:
        results = Results(file, file.config)
        if not len(results) or len(results.figures) < len(results.config.model.figures):
            fix = "remake it with `sweep run`"
            raise UsageError(printable(f"{table} has lost rows or columns; {fix}"))
        with replacing(path, table) as draft:
            text, left_out = _page(results, file.metadata)
            draft.write_text(text, encoding="utf-8")
    return left_out


def _page(results: Results, metadata: Mapping[str, Any]) -> tuple[str, list[str]]:
    ranking = rank_results(results) if results.config.targets else None
    featured = _featured(results, ranking)
    wanted = [band.want.column for band in ranking.bands] if ranking else []
    part = excerpt(results, wanted, featured)
    keyed, cuts = keyed_data(results, part)
    left_out = [*part.left_out, *cuts]
    answer = ranking and Answer(ranking)
    text = _render(
        config=results.config,
        summary=describe_rows(results),
        answer=answer,
        gauges=_gauges(answer) if answer else [],
        extremes={} if answer else extremes(results),
        errors=list(error_notes(results.failures.values())),
        left_out=left_out,
        keyed=keyed,
        provenance=_provenance(results, metadata),
        data=_packed(page_data(results, ranking, part, featured) | {"keyed": keyed}),
    )
    return text, left_out


def _featured(results: Results, ranking: Ranking | None) -> list[int]:
    """The rows at which the charts open: the leader's, or a few along the finest dial."""
    if ranking:
        rows = ranking.rows[0][ranking.rows[0] != NO_CELL]
        rows = rows[np.isfinite(ranking.scores.miss[:, rows].min(axis=0))]
    else:
        rows = np.setdiff1d(np.arange(len(results)), list(results.failures))
        for dial in sorted(results.cells.dials.values(), key=lambda dial: -len(dial.values))[1:]:
            rows = rows[dial.codes[rows] == dial.codes[rows[:1]]]
    spaced = np.linspace(0, len(rows) - 1, min(len(rows), MAX_FEATURED)).round().astype(int)
    return list(rows[spaced].tolist()) or [0]


def _gauges(answer: Answer) -> list[Any]:
    return [gauges(band) for band in answer.ranking.leading_bands(answer.shown_cases)]


def _provenance(results: Results, metadata: Mapping[str, Any]) -> dict[str, str]:
    config, commit = results.config, metadata.get("git_commit")
    made = metadata["created"].replace("T", " ").replace("+00:00", " UTC")
    # The page gets mailed, so it names the config without the folders of its author's machine.
    facts = {"Made": made, "Config": PureWindowsPath(config.file).name, "Method": config.method}
    if config.method != "exact":
        cap = "up to " * bool(config.precision)
        facts["Method"] += f", {cap}{counted(config.trials, 'trial')} a cell, seed {config.seed}"
    if config.pruned:
        facts["Pruned"] = "\n".join(f"{count:,} by {rule}" for rule, count in config.pruned)
    if commit:
        facts["Git commit"] = f"{commit}" + ", with changes" * bool(metadata.get("git_dirty"))
    facts["Versions"] = ", ".join(f"{name} {v}" for name, v in metadata["versions"].items())
    facts["Platform"] = str(metadata.get("platform"))
    return facts


def _packed(data: dict[str, Any]) -> str:
    """Base64 can't end the script element that holds it, whatever text the data has."""
    text = json.dumps(data, allow_nan=False, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), GZIP_LEVEL, mtime=0)).decode()


def _render(**parts: Any) -> str:
    def asset(name: str) -> str:
        return (files(_PACKAGE) / "assets" / name).read_text(encoding="utf-8")

    environment = Environment(
        loader=PackageLoader(_PACKAGE, "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["breakable"] = _breakable
    return environment.get_template("page.html").render(
        style=Markup(asset("style.css")),
        plotly=Markup(get_plotlyjs()),
        script=Markup("\n".join(asset(f"{name}.js") for name in SCRIPTS)),
        **parts,
    )


def _breakable(name: str) -> Markup:
    """A name that may wrap after its underscores."""
    return escape(printable(name)).replace("_", Markup("_<wbr>"))
