"""Records with `per`, from a config to its table, on every engine."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sweep
from sweep.config.load import load_config
from sweep.errors import ConfigError
from sweep.runner.notes.progress import Progress
from sweep.runner.reproduce import reproduce
from sweep.table.compare import compare
from tests.runs import TABLE, afresh, game, rows, run, scripted

pytestmark = pytest.mark.usefixtures("workdir")

RULES = """
    a = die(4)
    won = {"b": a > 1, "a": None}
    if a > 2:
        won[10] = a == 4
        won[9] = True
    path = [a * turn for turn in range(a)]
    side = {("x", a % 2): "high" if a > 3 else "low"}
"""
RECORDS = {
    "won": {"kind": "flag", "per": "card"},
    "path": {"kind": "number", "per": "turn"},
    "side": {"kind": ["low", "high"], "per": "spot"},
}
X = {"x": {"kind": "number", "per": "card"}}
ONE = {"dials": {"n": [1]}}


def figures(row, name, *ends):
    return [(entry["key"], *(entry[end] for end in ends)) for entry in row[name]]


def test_exact_figures_are_those_worked_out_by_hand():
    run(game(RULES, RECORDS, **ONE), method="exact")
    [row] = rows()
    assert figures(row, "won", "counted", "rate") == [
        ("9", 0.5, 1),
        ("10", 0.5, 0.5),
        ("b", 1, 0.75),
    ]
    assert figures(row, "path", "counted", "mean", "min", "max") == [
        *[("0", 1, 0, 0, 0), ("1", 0.75, 3, 2, 4), ("2", 0.5, 7, 6, 8), ("3", 0.25, 12, 12, 12)]
    ]
    assert figures(row, "side", "high_rate") == [("('x', 0)", 0.5), ("('x', 1)", 0)]
    assert [row[f"won_lowest{end}"] for end in ("", "_lo", "_hi")] == [0.5] * 3
    assert (row["won_highest"], row["path_lowest"], row["path_highest"]) == (1, 0, 12)
    assert "side_highest" not in row


def test_a_key_has_the_figures_of_a_plain_record_on_both_engines():
    rules = RULES + "\n    nine = won.get(10)\n    second = path[2] if a > 2 else 0"
    plain = {
        "nine": {"kind": "flag", "when": "a > 2"},
        "second": {"kind": "number", "when": "a > 2"},
    }
    game(rules, RECORDS | plain, **ONE)
    assert run(engine="native").replayed == 0
    assert rows() == afresh(engine="python", jobs=1)
    [row] = rows()
    for name, entry in (("nine", row["won"][1]), ("second", row["path"][2])):
        del entry["key"]
        assert entry == {end: row[f"{name}_{end}"] for end in entry}


def test_a_python_model_gives_the_rows_of_the_same_rules():
    source = """
        import collections, enum, numpy
        Card = enum.Enum("Card", "a b")
        def play(rng):
            a = rng.die(4)
            won = collections.OrderedDict({Card.b: numpy.bool_(a > 1), Card.a: None})
            if a > 2:
                won |= {numpy.int64(10): a == 4, 9.0: True}
            side = {("x", a % 2): "high" if a > 3 else "low"}
            return {"won": won, "path": a * numpy.arange(a), "side": side}
    """
    assert afresh(scripted(source, RECORDS, **ONE), jobs=1) == afresh(game(RULES, RECORDS, **ONE))


@pytest.mark.parametrize(
    ("value", "when", "counted"),
    [
        ("[5, 6, 7]", "[a > 1, False, False]", {"0": 0.75}),
        ("[5, 6, 7]", "{2: a > 3, 5: True}", {"2": 0.25}),
        ("{'p': 1, 'q': 2}", "{'q': a > 2}", {"q": 0.5}),
        ("{'p': 1, 'q': 2}", "{'p'} if a > 1 else {'q'}", {"p": 0.75, "q": 0.25}),
        ("{'p': 1, 'q': 2}", "a > 3", {"p": 0.25, "q": 0.25}),
        ("{1: 1, -1: 2}", "[False, True]", {"-1": 1}),
        ("3", "[False]", {}),
    ],
)
def test_when_applies_entry_by_entry(value, when, counted):
    game(f"a = die(4)\nx = {value}", {"x": X["x"] | {"when": when}}, **ONE)
    run(method="exact")
    assert dict(figures(rows()[0], "x", "counted")) == counted
    assert "x_counted" not in rows()[0]


@pytest.mark.parametrize("method", ["sample", "exact"])
@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("3", "must be a dict or a list, not 3"),
        ("{'a': 'b'}", "`x['a']` is recorded as a number, but is 'b'"),
        ("{range(2): 1}", "has a range for a key"),
        ("{True: 1, 'True': 2}", "two keys that read as True"),
        ("{die([1, '1']): 1}", "both 1 and '1' for keys"),
        ("[0] * 10_001", "more than 10,000 keys"),
    ],
)
def test_a_value_that_wont_do_fails_its_cell_alone(value, words, method):
    game(f"x = {value} if n == 2 else [1]", X, trials=20)
    run(method=method, engine="python", jobs=1)
    assert words in rows()[1]["error"]
    assert [row["x"] and len(row["x"]) for row in rows()] == [1, None, 1]


def test_the_cap_on_keys_is_for_each_cell_over_all_its_trials():
    run(game("x = {randint(1, 9_999 + n) * n: die(2)}", X, dials={"n": [1, 2]}, trials=200_000))
    full, over = rows()
    assert [entry["key"] for entry in full["x"]] == [str(key) for key in range(1, 10_001)]
    assert sum(entry["counted"] for entry in full["x"]) == pytest.approx(1)
    assert over["error"].startswith("`x` has more than 10,000 keys")
    assert reproduce(TABLE, False, Progress(quiet=True))[0]


def test_exact_declines_keys_that_never_end():
    rules = "turns = 1\nwhile chance(0.01):\n    turns += 1\nx = {min(turns, n): 1}"
    run(game(rules, X, dials={"n": [3, 10**9]}), method="auto")
    assert [row["method"] for row in rows()] == ["exact", "sample"]
    assert [entry["counted"] for entry in rows()[0]["x"]] == pytest.approx([0.99, 0.0099, 0.0001])


@pytest.mark.parametrize(
    ("kind", "draw", "truth"), [("flag", "chance(0.5)", 0.5), ("number", "die(6)", 3.5)]
)
def test_the_extremes_of_many_equal_keys_cover_the_truth(kind, draw, truth):
    """Each key's own interval would put the highest above the truth in two cells of three."""
    rules = f"x = {{card: {draw} for card in range(40) if chance(1 / (1 + card))}}"
    run(game(rules, {"x": {"kind": kind, "per": "card"}}, dials={"n": "1..400"}))
    table = sweep.load(TABLE)
    for end in ("x_lowest", "x_highest"):
        assert table[end].between(table[f"{end}_lo"], table[f"{end}_hi"]).all()
        assert ((table[f"{end}_lo"] <= truth) & (truth <= table[f"{end}_hi"])).mean() > 0.93


def test_an_extreme_is_a_target_that_a_rare_card_cant_decide():
    rules = "x = {'common': chance(0.4 + n / 10)}\nif chance(0.002):\n    x['rare'] = True"
    targets = {"want": {"x_highest": {"max": 0.62}}}
    game(rules, {"x": {"kind": "flag", "per": "card"}}, trials=1500, targets=targets)
    table = sweep.run("game.yaml", quiet=True)
    assert list(table["x_highest"]) == [1, 1, 1]
    verdicts = sweep.rank(table).set_index("n")["verdict"].to_dict()
    assert verdicts == {1: "unsure", 2: "unsure", 3: "misses"}


def test_precision_may_name_an_extreme():
    records, precision = {"x": {"kind": "flag", "per": "seat"}}, {"x_highest": 0.02}
    run(game("x = [chance(0.2), chance(0.5)]", records, trials=10**6, precision=precision, **ONE))
    assert rows()[0]["trials"] == 3000  # (1.96 + 2.24) / 2 * 0.5 / 0.02, squared, is 2,756


def test_stored_rows_are_reused():
    run(game(RULES, RECORDS), "n=1,3", method="exact")
    assert run(method="exact").reused == 2
    assert rows() == afresh(method="exact")


@pytest.mark.parametrize(("change", "agrees"), [(1e-12, True), (1e-6, False)])
def test_an_exact_key_may_move_only_by_rounding(change, agrees):
    run(game(RULES, RECORDS, **ONE), method="exact")
    new, [row] = pq.read_table(TABLE), rows()
    row["path"][1]["mean"] += change
    row["path_highest"] += change
    old = pa.Table.from_pylist([row], new.schema)
    unequal, close = compare(load_config("game.yaml").model.series, old, new)
    assert [name for name in unequal if np.any(unequal[name])] == ["path", "path_highest"] * (
        not agrees
    )
    assert close[0] == agrees


@pytest.mark.parametrize(
    ("record", "more", "words"),
    [
        ({"x": X["x"] | {"size": 2}}, {}, "both `per` and `size`"),
        ({"x": X["x"] | {"per": "each card"}}, {}, "takes one word"),
        ({"error": X["x"]}, {}, "a column that sweep makes itself"),
        (X, {"dials": {"x_mean": [1]}}, "makes a column `x_mean`"),
        (X, {"targets": {"want": {"x_mean": {"max": 1}}}}, "use `x_lowest` or `x_highest`"),
    ],
)
def test_a_bad_record_is_refused(record, more, words):
    with pytest.raises(ConfigError) as caught:
        load_config(game("x = error = []", record, **more))
    assert words in str(caught.value)


def test_more_trials_go_on_from_the_stored_keys():
    run(game(RULES, RECORDS, **ONE), trials=3, engine="python", jobs=1)
    assert run(trials=50, engine="python", jobs=1).trials == 47
    assert rows() == afresh(trials=50, engine="python", jobs=1)
