"""Puts the page together: its text and its data."""

import base64
import gzip
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from markupsafe import Markup

from sweep.config.config import Config
from sweep.errors import UsageError, printable
from sweep.runner.notes.choices import aim_text
from sweep.runner.notes.summary import counted
from sweep.table.read import PathLike
from sweep.targets.agreement import NO_CELL
from sweep.views.diff.edits import flag_edits, listed
from sweep.views.keyed_rows import uncounted_notes
from sweep.views.output_files import drafted, replacing
from sweep.views.rank.answer import Answer
from sweep.views.rank.ranking import Ranking, rank_results
from sweep.views.report.data import page_data
from sweep.views.report.excerpt import excerpt
from sweep.views.report.keyed_data import keyed_data
from sweep.views.report.lead import extremes, gauges
from sweep.views.report.private import public_errors, without_folders
from sweep.views.report.templates import render, whole_page
from sweep.views.results import Results
from sweep.views.terminal.row_display import error_notes
from sweep.views.terminal.show import describe_rows

MAX_FEATURED = 5
GZIP_LEVEL = 4
FRAME_HEIGHT = 720


@dataclass(frozen=True, repr=False)
class Report:
    """The page about a table. A notebook shows it inline. `left_out` says what didn't fit."""

    name: str
    body: Markup
    left_out: list[str]

    def save(self, path: PathLike) -> None:
        """Write it as one HTML file."""
        with drafted(page_path(path)) as draft:
            draft.write_text(self.page(), encoding="utf-8")

    def page(self) -> str:
        """The whole of its HTML."""
        return whole_page("page.html", self.name, body=self.body)

    def _repr_html_(self) -> str:
        # In a frame of its own, neither its styles nor its scripts can touch the notebook's.
        page = self.page().replace("&", "&amp;").replace('"', "&quot;")
        style = f"width: 100%; height: {FRAME_HEIGHT}px; border: 0"
        attributes = f'title="sweep report" sandbox="allow-scripts" style="{style}"'
        return f'<iframe {attributes} srcdoc="{page}"></iframe>'

    def __repr__(self) -> str:
        return f"<the report on {printable(self.name)}: `.save(path)` writes it>"


def write_report(table: Path, path: Path) -> list[str]:
    """Write the page about a table. Gives notes on what it leaves out."""
    page_path(path)
    with Results.open(table) as results, replacing(path, table) as draft:
        report = report_on(results)
        draft.write_text(report.page(), encoding="utf-8")
    return report.left_out


def page_path(path: PathLike) -> Path:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise UsageError(printable(f"can't write a report to {path}; end its name in .html"))
    return Path(path)


def report_on(results: Results, rough: bool = False) -> Report:
    """`rough` figures are marked as such."""
    needed = {"method", "trials", *results.config.model.figures}
    if not len(results) or not needed <= results.source.types.keys():
        fix = "keep every column and at least one row, or remake it with `sweep run`"
        raise UsageError(f"the table has lost rows or columns; {fix}")
    ranking = rank_results(results) if results.config.targets else None
    featured = _featured(results, ranking)
    wanted = [band.want.column for band in ranking.bands] if ranking else []
    part = excerpt(results, wanted, featured)
    keyed, cuts = keyed_data(results, part)
    left_out = [*part.left_out, *cuts]
    answer = ranking and Answer(ranking)
    config, scrubbed = results.config, without_folders(results.config)
    failures = public_errors(config, results.failures)
    body = render(
        "report.html",
        rough=rough,
        config=config,
        description=scrubbed(config.description),
        flagged=scrubbed("\n".join(listed(flag_edits(results)))),
        summary=describe_rows(results),
        aim=aim_text(config.model),
        face_down=results.gaps is not None,
        solved=results.gaps is not None and np.isfinite(results.gaps).any(),
        answer=answer,
        gauges=_gauges(answer) if answer else [],
        extremes={} if answer else extremes(results),
        errors=[*error_notes(failures.values()), *(() if answer else uncounted_notes(results))],
        left_out=left_out,
        keyed=keyed,
        provenance=_provenance(config, results.metadata or {}),
        sources=[(scrubbed(title), scrubbed(text)) for title, text in _sources(results).items()],
        data=_packed(page_data(results, ranking, part, featured, failures) | {"keyed": keyed}),
    )
    return Report(config.name, body, left_out)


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


def _sources(results: Results) -> dict[str, str]:
    """The text of the config and of its code, by title."""
    config = results.config
    written = (results.metadata or {}).get("config_written", config.written)
    flagged = {"The config, with the flags' values": config.resolved}
    configs = {"The config, as written": written} | (flagged if config.resolved != written else {})
    return configs | dict(config.model.sources)


def _provenance(config: Config, metadata: Mapping[str, Any]) -> dict[str, str]:
    made = metadata["created"].replace("T", " ").replace("+00:00", " UTC")
    facts = {"Made": made, "Config": PureWindowsPath(config.file).name, "Method": config.method}
    if config.method != "exact":
        cap = "up to " * bool(config.precision or (config.search and config.targets))
        facts["Method"] += f", {cap}{counted(config.trials, 'trial')} a cell, seed {config.seed}"
    if config.pruned:
        facts["Pruned"] = "\n".join(f"{count:,} by {rule}" for rule, count in config.pruned)
    if commit := metadata.get("git_commit"):
        facts["Git commit"] = f"{commit}" + ", with changes" * bool(metadata.get("git_dirty"))
    facts["Versions"] = ", ".join(f"{name} {v}" for name, v in metadata["versions"].items())
    facts["Platform"] = str(metadata.get("platform"))
    return facts


def _packed(data: dict[str, Any]) -> str:
    """Base64 can't end the script element that holds it, whatever text the data has."""
    text = json.dumps(data, allow_nan=False, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), GZIP_LEVEL, mtime=0)).decode()
