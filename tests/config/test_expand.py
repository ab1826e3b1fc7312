import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sweep.config.load import load_config
from sweep.rules.parse import Expression
from tests.config.support import ROOT, column, load, pointed, problems, refusal, rows


def test_peoples_republic_has_the_cells_of_nested_loops():
    gains = {3: range(3, 6), 4: range(4, 7), 5: range(2, 9), 6: range(2, 6)}
    candidates = [
        (p, m, r, g) for p in range(3, 7) for m in (1, 2, 3) for r in gains[p] for g in (1, 2, 3, 4)
    ]
    kept = [(p, m, r, g) for p, m, r, g in candidates if r <= p * m * g and p * m <= 20]
    config = load_config(ROOT / "tests/cases/peoples_republic.yaml")
    assert rows(config) == kept
    assert len(kept) == 197
    assert column(config, "coop_threshold") == [math.floor(r / p + 0.5) for p, _, r, _ in kept]
    assert [taken for _, taken in config.pruned] == [len(candidates) - 197, 0]


@pytest.mark.parametrize("text", ["", "dials:\nrequire:\nderived:\nconstants:\nlimits:\ntargets:"])
def test_no_dials_give_one_cell(text):
    assert rows(load(text)) == [()]


def test_a_bound_may_use_constants_and_earlier_dials():
    config = load("constants: {least: 1}\ndials:\n  players: 2, 3\n  seat: least..players")
    assert rows(config) == [(2, 1), (2, 2), (3, 1), (3, 2), (3, 3)]


def test_a_dial_moves_up_ahead_of_the_first_that_uses_it():
    config = load("""
        dials:
          a: 1
          seat: 1..players
          b: {by: z, values: {p: 0}}
          players: 1..2
          z: {options: {p: 1}}
        derived: {half: whole // 2, other: 0, whole: 2 * seat}
    """)
    assert list(config.cells.dials) == ["a", "players", "seat", "z", "b"]
    assert [row[1:3] for row in rows(config)] == [(1, 1), (2, 1), (2, 2)]
    assert list(config.cells.derived) == ["whole", "half", "other"]
    assert column(config, "half") == [1, 1, 2]


def test_a_later_dial_does_not_hide_a_function_from_a_bound():
    assert rows(load("dials:\n  a: 1..max(1, 2)\n  max: 7, 8")) == [(1, 7), (1, 8), (2, 7), (2, 8)]


def test_options_give_a_name_to_the_table_and_a_value_to_the_model():
    config = load("""
        dials:
          board: {options: {010: {size: 2}, no: {size: 1}}}
          start: 1..board["size"]
          bonus: {by: board, values: {010: 5, no: [6, 7]}}
        derived:
          small: board_name == "no"
    """)
    assert rows(config) == [("010", 1, 5), ("010", 2, 5), ("no", 1, 6), ("no", 1, 7)]
    last = {"board": {"size": 1}, "board_name": "no", "start": 1, "bonus": 7, "small": True}
    assert config.cells.inputs(3) == last


def test_by_takes_ranges_as_keys_and_may_nest():
    config = load("""
        dials:
          a: 1..3
          b: [p, q]
          c: {by: a, values: {1..2: 0, 3: {by: b, values: {p: 1, q: 2..a}}, 9: 9}}
    """)
    assert column(config, "c") == [0, 0, 0, 0, 1, 2, 3]


def test_values_reach_the_model_as_typed():
    config = load("dials: {a: [2, 2.5]}\nderived: {b: a * 2, c: 4 if a == 2 else 4.0}")
    assert repr([column(config, name) for name in "abc"]) == "[[2, 2.5], [4, 5.0], [4, 4.0]]"


def test_columns_hold_only_values_that_some_cell_has():
    cells = load("dials: {a: {options: {p: 1, q: 2}}, b: 1..9}\nrequire: a + b > 10").cells
    assert (cells.dials["a"].names, cells.dials["a"].values) == (("q",), (2,))
    assert cells.dials["b"].values == (9,)


def test_require_may_be_one_string_with_pasted_characters():
    config = load("dials: {a: 1..6}\nrequire: a\u00a0× 2 ≥ 4 and a – 1 ≤ 3 and a ≠ 3")
    assert column(config, "a") == [2, 4]


def test_a_rule_prunes_before_later_dials_multiply_and_counts_what_they_would_make():
    config = load("""
        dials: {a: 1..1000, b: 1..1000, c: 1..1000}
        derived: {twice: 2 * a}
        require: [twice <= 2, b <= 2]
        limits: {cells: 5000}
    """)
    assert len(config.cells) == 2000
    assert config.pruned == (("twice <= 2", 999_000_000), ("b <= 2", 998_000))


def test_an_expression_runs_once_for_each_combination_of_its_names(monkeypatch):
    calls, evaluate = Counter(), Expression.evaluate

    def counting(self, values):
        calls[self.snippet.text] += 1
        return evaluate(self, values)

    monkeypatch.setattr(Expression, "evaluate", counting)
    load("dials: {a: 1..5, b: 1..6, c: 1..5}\nderived: {d: a + c, e: d * 2}")
    assert (calls["a + c"], calls["d * 2"]) == (25, 9)


def test_a_million_cells():
    cells = load("dials: {a: 0..99, b: 0..99, c: 0..99}\nderived: {ab: a * 100 + b}").cells
    ab, c = (np.array(it.values)[it.codes] for it in (cells.derived["ab"], cells.dials["c"]))
    assert np.array_equal(ab * 100 + c, np.arange(1_000_000))


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    st.lists(
        st.sampled_from(
            ["a != 2", "a < b", "c % 2 == 0", "e > 3", "d + a != 4", "b + d < 7", "1 < 2", "b != 3"]
        ),
        max_size=4,
    )
)
def test_cells_and_pruned_counts_match_brute_force(rules):
    candidates = [
        {"a": a, "b": b, "c": c, "d": d, "e": a * c}
        for a in (1, 2, 3)
        for b in range(a, 5)
        for c in range(b + 3)
        for d in ([0, 1] if a == 1 else [5, 2, 1])
    ]
    kept = [cell for cell in candidates if all(eval(rule, dict(cell)) for rule in rules)]
    config = load(f"""
        dials: {{a: 1..3, b: a..4, c: 0..b + 2, d: {{by: a, values: {{1: 0..1, 2..3: [5, 2, 1]}}}}}}
        derived: {{e: a * c}}
        require: {rules}
    """)
    assert [config.cells.inputs(cell) for cell in range(len(config.cells))] == kept
    assert sum(taken for _, taken in config.pruned) == len(candidates) - len(kept)


@pytest.mark.parametrize(
    "text",
    [
        "dials: {a: 0..2}\nderived: {b: 6 // a}\nrequire: a > 0",
        "dials: {a: 0..2}\nderived: {b: 6 // a}\nrequire: [b > 1, a > 0]",
        "dials: {a: 0..2, c: 1}\nderived: {b: 6 // a}\nrequire: [6 / a > 1, a >= c]",
        "dials: {a: 0..2, b: {by: a, values: {1: 6, 2: 3}}, c: 1}\nrequire: a >= c",
        "dials: {a: 0..2, b: 6 // a..6 // a, c: 1}\nrequire: a >= c",
        "dials: {a: 0..2}\nderived: {b: 6 // a if a else 'none'}\nrequire: [b != 1, a > 0]",
    ],
)
def test_a_fault_in_a_pruned_cell_is_no_fault(text):
    assert column(load(text), "b") == [6, 3]


def test_two_rules_may_guard_each_other():
    config = load("dials: {a: 0..3}\nrequire: [1 / a < 1 and a != 3, a / (3 - a) > 0]")
    assert column(config, "a") == [2]


@pytest.mark.parametrize(
    ("text", "at", "said"),
    [
        ("derived: {c: 6 / (a - 2)}", "6 /", "where a=2, b=p: division by zero"),
        ("require: [6 / (a - 2) != 0, b == 'q']", "6 /", "where a=2, b=q: division by zero"),
        (
            "  c: {by: a, values: {1: 1, 2: 2}}",
            "{1: 1",
            "where a=3, b=p: `values` has no entry for 3",
        ),
        ("  c: a..2", "a..2", "where a=3, b=p: a step of 1 leads away from 2"),
        ("  c: 0..a / 2", "0..a", "needs a step"),
        ("  c: 1..b", "b", "numbers, not 'p'"),
        ("  c: 1..d\nderived: {d: 3}", "d", "`d` is not a dial"),
        ("  c: 1..d\n  d: c..3", "c..3", "`d` depends on itself: it uses `c`, which uses `d`"),
        ("  c: {by: c, values: {1: 1}}", "{1: 1", "`c` depends on itself"),
        ("  c: {by: aa, values: {1: 1}}", "aa", "did you mean `a`?"),
        ("  c: {by: a, values: {1..2: 1, 3: x}}", "c:", "must be of one type"),
        ("derived: {c: a if a > 1 else b}", "a if", "must be of one type"),
        ("derived: {c: d, d: e, e: c + 1}", "c + 1", "it uses `c`, which uses `d`, which uses `e`"),
        ("derived: {c: '[a]'}", "[a]", "not a list"),
        ("derived:\n  c: [a, a]", "[a, a]", "in quotes"),
        ("derived: {c: 2 ** (62 + a)}", "2 **", "64-bit"),
        ("derived: {c: float('nan')}", "float", "finite"),
        ("derived: {c: die(a)}", "die", "uses chance"),
        ("require: a = 3", "= 3", "`==`"),
        ("require: a == 3 or 4", "a ==", "True or False, not 4"),
        ("require: a > 1, a < 3", "a >", "True or False"),
        ("require:\n  - a > 1\n    - a < 3", "a > 1", "run together"),
        ("require:\n  -a < 3", "-a", "put a space after it"),
    ],
)
def test_a_fault_names_its_cell_and_its_place(text, at, said):
    problem = refusal(f"dials:\n  a: 1..3\n  b: [p, q]\n{text}")
    assert said in str(problem)
    assert pointed(problem).startswith(at)


def test_every_cell_pruned_says_which_rule_took_how_many():
    problem = refusal("dials: {a: 1..4, b: 1..3}\nrequire: [a > 1, b > a + 5]")
    assert problem.message == "every cell is pruned: `a > 1` took 3; `b > a + 5` took 9"


@pytest.mark.parametrize(
    "dials",
    [
        "{a: 1..10**12}",
        "{a: {from: 0, to: 1, step: 1e-300}}",
        "{a: 1..100000, b: 1..100000}",
        "{a: 1..3, b: 1..10**(6 * a)}",
    ],
)
def test_too_many_cells_are_refused_before_they_are_made(dials):
    assert "raise `limits.cells`" in refusal(f"dials: {dials}").fix


def test_pruned_candidates_count_towards_the_limit():
    text = "dials: {a: 1..10, b: 1..2}\nrequire: a <= 5\nlimits: {cells: %d}"
    assert len(load(text % 15).cells) == 10
    assert "the limit is 14" in refusal(text % 14).message


@pytest.mark.parametrize(
    "place", ["derived:\n  b: {} + a", "require: {} > a", "  b: a..{}", "  b: 1..a + {}"]
)
@pytest.mark.parametrize(
    "runaway",
    ["9**9**9", "len([0] * 10**10)", "sum(range(10**11))", "sum(1 for _ in range(10**7))"],
)
@pytest.mark.slow
def test_a_runaway_expression_is_refused(place, runaway):
    problem = problems("dials:\n  a: 1..1000\n" + place.format(runaway))[0]
    assert "at most" in problem.message or "steps" in problem.message
