"""Tables for the views' tests: played for real, or with figures that the test dictates."""

import csv
import subprocess
import sys
import textwrap
from pathlib import Path

import pyarrow as pa

from sweep import api
from sweep.config.load import load_config
from sweep.model.records import series_of
from sweep.table.figures import figures_schema
from sweep.table.read import open_table
from sweep.table.source import InMemory
from sweep.table.write import TableWriter
from sweep.views.results import Results

CASES = Path(__file__).parents[1] / "cases"

COIN = """\
model:
  rules: |
    won = chance(0.5)
    turns = die(6)
  record: {won: flag, turns: number}
"""


def config_file(folder, text, name="game"):
    path = folder / f"{name}.yaml"
    path.write_text(textwrap.dedent(text), encoding="utf-8")
    return path


def played(folder, config, **options):
    """The path of a config's table. The config is a path, or its text."""
    path = config if isinstance(config, Path) else config_file(folder, config)
    table = folder / f"{path.stem}.parquet"
    api.run(path, out=table, jobs=1, quiet=True, **options)
    return table


def dictated(folder, config, **columns):
    """The path of a table with these figures, and nulls for the rest.

    Intervals close on their figures unless given. The config is a path, or what follows COIN.
    """
    path = config if isinstance(config, Path) else config_file(folder, COIN + config)
    config = load_config(path)
    cells, schema = len(config.cells), figures_schema(series_of(config.model.records))
    for name in list(columns):
        columns = {f"{name}_lo": columns[name], f"{name}_hi": columns[name]} | columns
    columns = {"method": ["sample"] * cells, "trials": [config.trials] * cells} | columns
    arrays = [pa.array(columns.get(f.name, [None] * cells), f.type) for f in schema]
    with TableWriter(folder / "game.parquet", config) as writer:
        writer.write(0, pa.table(arrays, schema=schema))
    return folder / "game.parquet"


def results_of(table):
    with open_table(table) as file:
        return Results(InMemory(file.whole()), file.config, metadata=file.metadata)


def true_republic(folder):
    """People's Republic, with the true rates from its closed form."""
    with (CASES / "expected" / "peoples_republic.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    rates = {name: [float(row[name]) for row in rows] for name in rows[0] if name.endswith("_rate")}
    exact = {"method": ["exact"] * len(rows), "trials": [None] * len(rows)}
    return dictated(folder, CASES / "peoples_republic.yaml", **rates, **exact)


def sweep(*words, **more):
    """Run the command, as a user does."""
    command = [sys.executable, "-m", "sweep", *map(str, words)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, **more)
