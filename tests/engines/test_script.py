import io
import os
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest

from sweep.engines.python import PythonSampler
from sweep.engines.script.script_sampler import ScriptSampler
from sweep.model.kinds import Flag, Label, Labels, Number
from sweep.model.models import Limits, Script, ScriptModel
from sweep.model.records import Record
from tests.models import build, counted


def sampler(source, records=("x",), constants=None, files=None, folder=None, **dials):
    model, cells = build("x = 0", records, constants, **dials)
    sources = {"game.py": source, **(files or {})}
    sources = {file: textwrap.dedent(text).strip() for file, text in sources.items()}
    script = Script("game.py", "play", sources, folder)
    return ScriptSampler(ScriptModel(model.records, script), cells, 0, Limits())


def sampled(source, trials=range(20), **how):
    made = sampler(source, **how)
    counts, failures = counted(made, made.cells, trials)
    assert not failures
    return counts


def values(source, **how):
    return sorted(value for _, _, value in sampled(source, **how))


def failure(source, **how):
    made = sampler(source, **how)
    return counted(made, made.cells, range(50))[1][0]


def test_rng_spends_the_stream_as_the_rules_do():
    rules = (
        "bag = @Bag({1: 3, 20: 4}); twin = bag.copy(); "
        "x = @die(n) + @roll(4, 6, highest=3) + @pool(3, 8)[0] + @randint(5, 90) + @chance(0.3)"
        " + @shuffled([1, 50, 300])[0] + bag.draw() + sum(twin.draw(3))"
    )
    model, cells = build(rules.replace("@", ""), n=[6, 1000])
    expected, _ = counted(PythonSampler(model, cells, 0, Limits()), cells, range(20))
    source = f"def play(rng, n): {rules.replace('@', 'rng.')}; return locals()"
    assert sampled(source, n=[6, 1000]) == expected


def test_the_two_global_generators_are_not_in_step():
    source = (
        "import random, numpy\ndef play(): return {'x': random.random() == numpy.random.rand()}"
    )
    assert values(source) == [0]


def test_samplers_on_several_threads_do_not_mix():
    sources = [f"import random\ndef play(): return {{'x': {n} + random.random()}}" for n in (1, 2)]
    alone = [sampled(source, range(2_000)) for source in sources]
    with ThreadPoolExecutor() as threads:
        assert list(threads.map(lambda source: sampled(source, range(2_000)), sources)) == alone


@pytest.mark.parametrize(
    "head", ["rng, board", "board", "rng, /, *, board, extra=1", "board, /", "rng, **inputs"]
)
def test_inputs_come_fresh_and_by_name(head):
    board = "inputs['board']" if "inputs" in head else "board"
    source = f"def play({head}):\n  {board}[1].append(5)\n  return {{'x': sum({board}[1])}}"
    assert values(source, constants={"board": {1: [2]}, "unused": 0}) == [7]


def test_helpers_and_packages_come_from_the_sources():
    files = {
        "cards/__init__.py": "from .deck import SIZE",
        "cards/deck.py": "SIZE = 52",
        "loose/part.py": "import game\nN = 1",
    }
    source = "import cards, loose.part\ndef play(): return {'x': cards.SIZE + loose.part.N}"
    assert values(source, files=files) == [53]


def test_an_edited_helper_is_never_stale():
    source = "import helper\ndef play(): return {'x': helper.N}"
    assert [values(source, files={"helper.py": f"N = {n}"}) for n in (1, 2)] == [[1], [2]]
    assert not {"game", "helper"} & sys.modules.keys()


def test_a_helper_hides_a_library_only_from_the_model():
    source = "import textwrap\ndef play(): return {'x': textwrap.N}"
    assert values(source, files={"textwrap.py": "N = 4"}) == [4]
    assert sys.modules["textwrap"] is textwrap


def test_a_model_finds_data_beside_it_and_skips_its_main_block(tmp_path):
    (tmp_path / "n.txt").write_text("8")
    source = """
        from pathlib import Path
        def play(): return {'x': int(Path(__file__).with_name('n.txt').read_text())}
        if __name__ == '__main__': raise SystemExit"""
    assert values(source, folder=os.fspath(tmp_path)) == [8]


def test_a_script_sees_an_empty_command_line(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["sweep", "run", "--sides", "9"])
    source = """
        import argparse
        parser = argparse.ArgumentParser()
        parser.add_argument('--sides', type=int, default=6)
        args = parser.parse_args()
        def play(): return {'x': args.sides + parser.parse_args().sides}"""
    assert values(source) == [12]
    assert sys.argv == ["sweep", "run", "--sides", "9"]


@pytest.fixture
def beside(workdir):
    """A model's folder, apart from the working one, whose data/n.txt holds 8."""
    (workdir / "model/data").mkdir(parents=True)
    (workdir / "model/data/n.txt").write_text("8")
    return workdir / "model"


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize(
    "reading",
    [
        "open('data/n.txt').read()",
        "open(file=Path('data/n.txt'), mode='rb').read()",
        "Path('data', 'n.txt').read_text()",
        "pandas.read_csv('data/n.txt', header=None)[0][0]",
        "numpy.loadtxt('data/n.txt')",
        "open(next(filter(os.path.exists, ['no', 'data/n.txt']))).read()",
        "Path('data/n.txt').is_file() and open('data/n.txt').read()",
        "open('data/' + os.listdir('data')[0]).read()",
        "open(glob.glob('data/*.txt')[0]).read()",
    ],
    ids=range(9),
)
def test_a_relative_path_is_read_from_the_working_folder_or_else_the_models(beside, reading):
    source = "import glob, os, numpy, pandas\nfrom pathlib import Path\n"
    source += f"N = int({reading})\ndef play(): return {{'x': 10 * N + int({reading})}}"
    originals = open, io.open, os.stat
    assert values(source, folder=str(beside)) == [88]
    assert (open, io.open, os.stat) == originals
    (beside.parent / "data").mkdir()
    (beside.parent / "data/n.txt").write_text("3")
    assert values(source, folder=str(beside)) == [33]


@pytest.mark.parametrize("mode", ["w", "w+"])
def test_a_model_writes_in_the_working_folder(beside, mode):
    source = f"""
        import os
        if not os.path.exists('data'): os.mkdir('data')
        with open('data/n.txt', '{mode}') as file: file.write('5')
        def play(): return {{'x': 1}}"""
    assert values(source, folder=str(beside)) == [1]
    assert [(f / "data/n.txt").read_text() for f in (beside.parent, beside)] == ["5", "8"]


@pytest.mark.parametrize("arguments", ["'nowhere.txt'", "'data/n.txt', 'r+'"])
def test_a_file_that_is_not_found_keeps_its_name(beside, arguments):
    found = failure(f"def play(): open({arguments})", folder=str(beside))
    assert found.message.endswith(f": {arguments.split(',')[0]}")


def test_a_copied_game_rolls_new_dice():
    source = """
        import copy
        def play(rng):
            twin, bag = copy.deepcopy((rng, rng.Bag(range(10**3))))
            return {'x': twin.die(10**9) == rng.die(10**9), 'y': bag.draw()}"""
    assert [value for _, series, value in sampled(source, records="xy") if series == 0] == [0]


def test_numpy_values_go_in_and_out():
    source = """
        import fractions, numpy as np
        def play(rng):
            one = rng.die(np.int64(1)) * rng.Bag(np.ones(2, int)).draw(np.int8(1))[0]
            return {'x': np.float32(one), 'won': np.bool_(True), 'word': np.str_('b'),
                    'seats': np.array([3, 4]), 'half': fractions.Fraction(1, 2)}"""
    word = Record("word", Labels((Label("a", "a"), Label("b", "b"))))
    records = ["x", Record("won", Flag()), word, Record("seats", Number(), size=2), "half"]
    assert [value for *_, value in sorted(sampled(source, records=records))] == [1, 1, 1, 3, 4, 0.5]


def test_prints_are_silent(capsys):
    source = (
        "import sys\nprint(1)\ndef play(): print(2); print(3, file=sys.stderr); return {'x': 1}"
    )
    assert values(source) == [1]
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def play():\n  return {}['a']", "game.py, line 2: KeyError: 'a'"),
        ("import helper\ndef play(): helper.fail()", "helper.py, line 2: ValueError: bad"),
        ("import sys\ndef play(): sys.exit(3)", "game.py, line 2: SystemExit: 3"),
        ("raise SystemExit", "game.py, line 1: SystemExit"),
        ("import no_such_thing", "game.py, line 1: ModuleNotFoundError: No module named"),
        ("x = 1\ndef play(:", "game.py, line 2: SyntaxError"),
        ("def play(): play()", "game.py, line 1: RecursionError"),
        ("def play(): return input()", "game.py, line 1: EOFError"),
        ("def play(rng):\n  rng.die(0)", "game.py, line 2: a die's sides must be at least 1"),
        ("def play(rng): rng.choice([1])", "rng has no `choice`; it offers Bag, chance, die"),
        ("def plays(): pass", "there is no function `play`; did you mean `plays`?"),
        ("def play(rng, player): pass", "required positional argument: 'player'"),
        ("def play(): pass", 'play() must return a dict such as {"x": ...}, not None'),
        ("def play(): return {'X': 1}", "play() returned no `x`; did you mean `X`?"),
        ("def play(): return {'x': float('nan')}", "only finite numbers"),
    ],
)
def test_a_fault_becomes_the_failure(source, message):
    files = {"helper.py": "def fail():\n  raise ValueError('bad')"}
    found = failure(source, files=files, players=[2])
    assert found.trial == 0
    assert message in found.message


def test_a_failure_costs_only_its_own_cell():
    made = sampler("def play(n): return {'x': 6 // n}", n=[0, 3])
    counts, failures = counted(made, made.cells, range(5))
    assert (counts, list(failures)) == ({(1, 0, 2.0): 5}, [0])
