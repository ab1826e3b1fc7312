"""The manual's examples run, and say what it shows."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from typer.main import get_command

import sweep
from sweep.cli.app import build
from tests.config.tables.support import xlsx
from tests.shells import PAGES, ROOT, commands, portable

COMMANDS = get_command(build()).commands


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def configs():
    for page in (page for page in PAGES if page.stem != "search"):  # its config comes in parts
        whole = [t for kind, t in blocks(page) if kind == "yaml" and re.search("^model:", t, re.M)]
        for number, text in enumerate(whole):
            yield pytest.param(page, text, id=f"{page.stem}-{number}")


def type_in(text):
    """Run a console block's commands, and check that they print the lines that it shows."""
    for step in text.split("$ ")[1:]:
        command, *shown = step.splitlines()
        words = [sys.executable, "-X", "utf8", "-m", *shlex.split(command)]
        done = subprocess.run(words, capture_output=True, encoding="utf-8", check=True)
        printed = [line.split() for line in done.stdout.splitlines()]
        assert [x for x in shown if x not in ("", "...") and x.split() not in printed] == []


def test_the_tutorial_word_for_word(workdir):
    config = workdir / "configs" / "raid.yaml"
    config.parent.mkdir()
    for kind, text in blocks(ROOT / "docs" / "tutorial.md"):
        if kind == "yaml":
            with config.open("a", encoding="utf-8") as file:
                file.write(text)
        elif kind == "pycon":
            test = doctest.DocTestParser().get_doctest(text, {}, "tutorial", None, 0)
            runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
            assert runner.run(test).failed == 0
        else:
            type_in(text)
    assert (workdir / "results" / "raid.html").exists()


@pytest.mark.slow
def test_the_card_game_guide_word_for_word(workdir):
    for kind, text in blocks(ROOT / "docs" / "card-game.md"):
        if kind == "diff":
            heading, *lines = text.splitlines(keepends=True)
            file = workdir / heading.split()[1]
            old, new = ("".join(x[1:] for x in lines if x[0] != sign) for sign in "+-")
            before = file.read_text(encoding="utf-8")
            assert old in before
            file.write_text(before.replace(old, new), encoding="utf-8")
        else:
            type_in(text)


@pytest.mark.slow
def test_the_choices_page_word_for_word(workdir):
    for kind, text in blocks(ROOT / "docs" / "choices.md"):
        if kind == "console":
            type_in(text)


@pytest.mark.slow
def test_the_recipes_for_thinkers_run(workdir):
    type_in("$ sweep new night_market --from night_market")
    for kind, text in blocks(ROOT / "docs" / "thinking.md"):
        if kind == "sh" and text.startswith("sweep run"):
            type_in(f"$ {text.strip()} --trials 1 --jobs 1")


@pytest.mark.slow
def test_the_commands_page_has_examples_that_run(workdir):
    shutil.copytree(ROOT / "configs", workdir / "configs")
    for kind, text in blocks(ROOT / "docs" / "commands.md"):
        if kind == "sh":
            type_in(f"$ {text.strip()} --jobs 1")
    assert len((workdir / "games.csv").read_text(encoding="utf-8").splitlines()) > 1000


def test_the_sheets_page_gives_the_rows_that_it_says(workdir):
    [(_, text)] = blocks(ROOT / "docs" / "sheets.md")
    (workdir / "events.csv").write_text("Weight\n2\n")
    xlsx([["Name", "Cost"], ["Yeti", 3]], "game.xlsx", lambda tab: setattr(tab, "title", "Cards"))
    model = {"rules": 'x = cards[card].cost * events[0]["weight"]', "record": {"x": "number"}}
    (workdir / "game.yaml").write_text(f"{text}model: {model}")
    assert sweep.run("game.yaml", method="exact", jobs=1, quiet=True).x_mean.tolist() == [6]


def test_the_odds_page_word_for_word():
    for kind, text in blocks(ROOT / "docs" / "odds.md"):
        if kind == "console":
            type_in(text)


def test_the_notebook_example_runs(workdir):
    [code] = [text for _, text in blocks(ROOT / "docs" / "commands.md") if "sweep.report(" in text]
    exec(code, names := {})
    assert names["table"]["hit_rate"][0] == pytest.approx(1 / 36)


@pytest.mark.slow
def test_the_search_guide_word_for_word(workdir):
    for kind, text in blocks(ROOT / "docs" / "search.md"):
        if kind == "yaml":
            with (workdir / "siege.yaml").open("a", encoding="utf-8") as file:
                file.write(text)
        elif kind == "text":
            with pytest.raises(sweep.SweepError) as caught:
                sweep.run("siege.yaml")
            assert text.strip() in f"error: {caught.value}"
        else:
            type_in(text)


@pytest.mark.parametrize(("page", "text"), list(configs()))
def test_a_config_in_the_docs_runs(page, text, workdir):
    if script := re.search(r"(?:python|rules): (\S+\.py)", text):
        code = next(t for kind, t in blocks(page) if kind == "python")
        (workdir / script[1]).write_text(code, encoding="utf-8")
    (workdir / "game.yaml").write_text(text, encoding="utf-8")
    df = sweep.run("game.yaml", trials=200, jobs=1, quiet=True)
    assert len(df) > 0
    assert df.error.isna().all()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_can_be_pasted_into_any_shell(page):
    assert [command for command in commands(page) if not portable(command)] == []


@pytest.mark.parametrize(
    "command",
    [
        "sweep run a.yaml  # no comment in zsh or cmd",
        "sweep show a.parquet --where 'n > 1'",  # cmd has no single quotes
        'sweep run a.yaml --set "w=\\"a b\\""',
        "sweep show game(1).parquet",
        "sweep schema > schema.json",  # PowerShell 5.1 writes UTF-16
        "pip install .[cluster]",  # a pattern in zsh
        "sweep new a && sweep run a.yaml",  # not in PowerShell 5.1
        "NAME=1 sweep run a.yaml",
        "sweep run a.yaml \\",
        ".venv\\Scripts\\activate",
    ],
)
def test_a_command_that_some_shell_misreads_is_caught(command, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"```sh\n{command}\n```\n\n```console\n$ {command}\noutput\n```\n")
    assert [portable(found) for found in commands(page)] == [False, False]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(((?!http)[^)\s]+)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


@pytest.mark.parametrize("name", sorted(COMMANDS))
def test_a_command_has_just_the_flags_that_the_manual_gives_it(name):
    page = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    section = page.split(f"\n## sweep {name}\n")[1].split("\n## ")[0]
    prose = re.sub(r"```.*?```|`sweep [^`]*`|`--method sample`", "", section, flags=re.S)
    flags = {flag for one in COMMANDS[name].params for flag in one.opts if flag.startswith("--")}
    assert set(re.findall(r"--[a-z-]+[a-z]", prose)) == flags
