"""What the page shows of one version, or hands over. None of it plays the game."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from markupsafe import Markup

from sweep.config.config import Config
from sweep.config.tables.table import Table
from sweep.config.tables.unread import named_columns
from sweep.config.written import Written
from sweep.views.diff.edits import Inputs, file_edits, listed, shown
from sweep.views.digits import label
from sweep.views.export import export_results
from sweep.views.report.page import report_on
from sweep.views.report.templates import render
from sweep.views.results import Results
from sweep.watch.versions import WatchSitting

MAX_WAY_BACK = 1000  # lines for each file
MAX_OFFERED = 20_000  # of a sheet's cells, or of a constant's items

# A value that can be tried: its key, its title, and its text or the values inside it.
Offer = tuple[str, str, "str | list[Offer]"]


def earlier(sitting: WatchSitting, number: int) -> dict[str, Markup]:
    """The parts of the page that show an earlier version."""
    latest = sitting.latest
    with Results.open(sitting.table(number)) as then, Results.open(sitting.table(latest)) as now:
        way_back = render(
            "live/way_back.html",
            number=number,
            latest=latest,
            edits=listed(file_edits(now, then), MAX_WAY_BACK),
            tried=sitting.tried(number),
            tried_now=sitting.tried(latest),
        )
        return {"report": report_on(then).body, "way_back": way_back}


def download(table: Path, ending: str) -> tuple[str, bytes]:
    """The config's name, and its report or its workbook."""
    with Results.open(table) as results, tempfile.TemporaryDirectory() as folder:
        file = Path(folder, f"download.{ending}")
        if ending == "html":
            report_on(results).save(file)
        else:
            export_results(results, file, table)
        return results.config.name, file.read_bytes()


def offers(results: Results) -> dict[str, list[Offer]]:
    """All that `--set` can change, as the files have it, by kind."""
    written = Inputs.as_written(results)
    dials, constants = (written.settings.get(key) or {} for key in ("dials", "constants"))
    return {
        "Sheets": [
            (name, name, _rows(one, results.config)) for name, one in written.tables.items()
        ],
        "Constants": _items(constants.items()),
        "Dials": [(name, name, shown(_options(dial))) for name, dial in dials.items()],
    }


def _options(dial: Any) -> Any:
    return list(dial["options"]) if isinstance(dial, dict) and "options" in dial else dial


def _rows(table: Table, config: Config) -> list[Offer]:
    """A row with no key goes by its position, and is shown with its first cell."""
    # A Python model's table stores every column, even one that is no business of the game's.
    text = Written(config.resolved, config.model.sources)
    columns = set(table.columns) if config.model.hermetic else named_columns(table, text)
    found: list[Offer] = []
    for at, row in enumerate(table.rows[: MAX_OFFERED // max(1, len(columns))]):
        cells: list[Offer] = [
            (c, label(c), shown(v)) for c, v in row.items() if c in columns and c != table.key
        ]
        if cells:
            key = str(row[table.key] if table.key else at)
            found.append((key, label(key if table.key else f"{at + 1}: {cells[0][2]}"), cells))
    return found


def _items(pairs: Iterable[tuple[Any, Any]]) -> list[Offer]:
    """A list of plain values is offered whole, and anything deeper item by item."""
    found: list[Offer] = []
    for key, value in list(pairs)[:MAX_OFFERED]:
        inside: str | list[Offer] = shown(value)
        if isinstance(value, dict) and value:
            inside = _items(value.items())
        elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
            inside = _items(enumerate(value))
        found.append((str(key), label(key), inside))
    return found
