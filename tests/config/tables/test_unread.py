"""A result holds the columns that its rules can read, and no others."""

import base64
import json
import re
import zlib
from pathlib import Path

import pytest

import sweep
from sweep.config.load import load_config
from sweep.config.tables.unread import readable_columns
from sweep.config.written import Written
from sweep.errors import ConfigError
from sweep.runner.notes.progress import Progress
from sweep.runner.reproduce import reproduce
from sweep.table.provenance import provenance
from sweep.views.finding import staleness
from sweep.views.report.page import write_report
from tests.config.tables.support import config, write

pytestmark = pytest.mark.usefixtures("workdir")

SHEET = "Name,Cost,Red cost,Artist fee\nImp,1,5,7771\nWolf,3,6,7772\nYeti,3,7,7773\n"
EVERY = {"name", "cost", "red_cost", "artist_fee"}


def kept(rules, options="key: name"):
    tables = config(write("t.csv", SHEET), options).tables
    return readable_columns(tables, Written("{}", {"r.py": rules}))["t"]


@pytest.mark.parametrize(
    "rules",
    [
        "x = {c: t[c].cost for c in t}  # artist_fee",
        "x = [f'{name}!' * row['cost'] for name, row in sorted(t.items())]",
        "deck = shuffled([c for c in t.values() for _ in range(c.cost)])\nprint(deck.pop())",
        "hand = [t['Imp']] * 3\nbest = max(hand, key=lambda c: c.get('cost'))\nhand.remove(best)",
        "def f(card, more):\n  return getattr(card, 'cost') + len(more)\nf(t['Imp'], list(t))",
        "class P:\n  def __init__(self, hero):\n    self.hero, self.hand = dict(hero), []\n"
        "  def take(self, c):\n    self.hand.append(c)\n    return len(self.hand)\n"
        "p = P(t['Imp'])\np.take(t['Wolf'])\nx = p.hero.cost",
        "p = {'hero': t['Imp'], 'hand': [t['Wolf']]}\nx = [c.cost for c in p['hand']]",
    ],
)
def test_rules_that_read_by_name_keep_only_those(rules):
    assert kept(rules) == {"name", "cost"}


@pytest.mark.parametrize(
    "rules",
    [
        "x = sum(v for k, v in t['Imp'].items() if k != 'name')",
        "x = [len(row) for row in t.values()]",
        "x = f'{t}'",
        "assert t['Imp'].cost > 1, t['Imp']",
        "x = str([t['Imp']])",
        "def f(**given): pass\nf(**t['Imp'])",
        "def f(a, b=t):\n  return b[a]\nfor k in f('Imp'): pass",
        "hands = [[]]\nown = hands[0]\nown.append(t['Imp'])\nx = list(hands[0][0])",
        "p = {'hero': {**t['Imp']}}\nwho = 'hero'\nx = p[who].values()",
        "class A:\n  @property\n  def row(self): return t['Imp']\nclass B(A): pass\nlen(B().row)",
        "@dataclass\nclass A:\n  n: int\n  row: dict\nlen(A(1, t['Imp']).row)",
        "A = namedtuple('A', 'row')\nlen(A(t['Imp']).row)",
        "def rows():\n  yield from zip(t, t.values())\nx = [len(b) for a, b in rows()]",
        "import own\ndef size(row): return len(row)\nown.size(t['Imp'])",
        "x = max(t.values(), key=len)",
        "def f(): return copy(t['Imp'])\ndef copy(row): return len(row)",
        "from own import rows\nIMP = t['Imp']\nlen(rows.IMP)",
        "no Python at all",
    ],
)
def test_rules_that_read_a_whole_row_keep_it_all(rules):
    assert kept(rules) == EVERY


def test_a_name_may_be_put_together():
    for read in ("t['Imp'][f'{c}_cost']", "getattr(t['Imp'], c + '_cost')"):
        assert kept(f"c = 'Red'.lower()\nx = {read}") == EVERY - {"artist_fee"}


def test_rows_that_are_compared_stay_distinct():
    assert kept("x = die(t).cost", "") == {"cost"}
    assert kept("x = t.index(die(t)) + t[0].cost", "") == {"name", "cost"}


GAME = """tables: {t: {file: t.csv, key: name}}
model:
  %s
  record: {won: {kind: flag, per: card}}
trials: 20
"""


def charted(table):
    write_report(table, Path("page.html"))
    data = re.search(r'id="data"[^>]*>(.*?)</script>', Path("page.html").read_text("utf-8"), re.S)
    data = json.loads(zlib.decompress(base64.b64decode(data[1]), 47))
    return [column["name"] for column in data["keyed"][0]["sheet"]]


def test_neither_the_table_nor_the_report_has_an_unread_column():
    write("t.csv", SHEET)
    rules = "rules: 'won = {c: t[c][stat] + die(6) > 6 for c in t}'"
    game, table = Path(write("g.yaml", GAME % rules + "dials: {stat: [cost]}")), Path("g.parquet")
    sweep.run(game, out=table, jobs=1, quiet=True, engine="python")
    assert b"7771" not in table.read_bytes()
    assert charted(table) == ["cost"]
    assert reproduce(table, False, Progress(quiet=True))[0]
    facts = provenance(load_config(game))
    write("t.csv", SHEET.replace("7771", "1"))
    assert not staleness(game, table, facts)
    write("t.csv", SHEET.replace("Imp,1", "Imp,2"))
    assert "t.csv has changed" in staleness(game, table, facts)


def test_the_report_of_a_python_model_has_the_columns_that_it_names():
    write("t.csv", SHEET)
    write("m.py", "def play(t):\n    return {'won': {c: t[c]['cost'] > 2 for c in t}}")
    sweep.run(write("g.yaml", GAME % "python: m.py:play"), out="g.parquet", jobs=1, quiet=True)
    assert charted(Path("g.parquet")) == ["cost"]


def refused(sheet, rules, more=""):
    write("t.csv", sheet)
    text = f"tables: {{t: t.csv}}\nmodel:\n  rules: |\n    x = {rules}\n  record: {{x: flag}}\n"
    try:
        load_config(write("g.yaml", text + more))
    except ConfigError as error:
        return str(error)
    return ""


def test_text_that_the_sheet_holds_in_another_form_is_refused():
    flying = "name,flying\nImp,Yes\nElf,No\n"
    assert "g.yaml:4:24: `yes` is text" in refused(flying, "t[0].flying == 'yes'")
    assert "`text: [flying]`" in refused(flying, "t[0].flying == d", "dials: {d: ['yes', 'no']}")
    assert not refused(flying, "t[0].flying  # yes", "description: yes")
    assert not refused("name,flying\nImp,Y\nElf,N", "t[0].flying", "constants: {N: 1}")
    assert "row 4, column B (flying): `Yse`" in refused(flying + "Orc,Yse", "bool(t[0].flying)")
    assert not refused(flying + "Orc,Maybe", "t[0].flying == 'Yes'")
    assert "`encoding: cp1252`" in refused("name,n\nSorcičre,1", "t[0].name == 'Sorcière'")
