import threading

import pytest

from sweep.engines.exact.solver import ExactSolver
from sweep.engines.interface import Declined, Halted
from sweep.model.models import Limits
from tests.engines.exact.support import close, mean, shares, solve
from tests.models import build


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        (
            "v = []\nfor _ in range(30):\n v.append(die(6))\nx = v == [1]",
            r"line 2: .*`v` has [\d,]+ val",
        ),
        ("deck = shuffled(range(52))\nx = deck == [1]", "line 1: .*draw from a Bag"),
        ("x = Bag(range(100)).draw(20) == [1]", "line 1: .*too many outcomes.*treat alike"),
        ("b = Bag(range(30))\nx = 1\nwhile x:\n x = b.draw()", "`b` has .*treat alike"),
        ("v = pool(20, 10)\nx = v[v[0]]", "line 1: .*count the dice where they are rolled"),
        ("a = pool(6, 6)\nb = pool(6, 6)\nx = a > b", "line 3: .*keep just the count"),
        ("def f():\n return f() + f() if chance(0.1) else 1\nx = f()", "write it as a loop"),
        ("x = 0\nwhile die(1000) > 1:\n x += 1", "line 2: the game is too long.*cap its passes"),
        ("x = {i: die(6) for i in range(20)}[0]", "line 1: .*too many outcomes"),
        ("x = sum(f for f in pool(5000, 6))", "line 1: .*roll or draw fewer"),
        ("x = die(10 ** 15)", "line 1: "),
        ("x = roll(100000, 100)", "line 1: "),
        ("x = roll(2, 10 ** 15)", "line 1: "),
        ("x = pool(1000, 1000) == [1]", "line 1: "),
        ("x = 0\nwhile x >= 0:\n x += 1", "line 2: "),
    ],
)
def test_a_cell_over_the_budget_says_where_and_what_to_do(rules, said):
    with pytest.raises(Declined, match=said + ".*raise `limits.states`, or use `method: sample`"):
        solve(rules, states=5000, steps=10**12)


def test_the_limit_counts_distinct_states():
    rules = "a = die(10)\nb = die(10)\nx = a * b"
    assert mean(solve(rules, states=100)) == close(5.5**2)
    with pytest.raises(Declined, match="more states than"):
        solve(rules, states=99)


def test_many_states_over_several_columns_are_kept_apart():
    rules = "a = die(3000)\nb = a * 7 + die(3)\nc = b % 2500 + die(2)\nx = a + b - c"
    cases = [(a, a * 7 + i, j) for a in range(1, 3001) for i in (1, 2, 3) for j in (1, 2)]
    expected = sum(a + b - (b % 2500 + j) for a, b, j in cases) / len(cases)
    assert mean(solve(rules)) == close(expected)


def outcome(solver, inputs):
    """Every bit of a cell's result, and the work that it was charged."""
    try:
        solution = solver.solve(inputs)
    except Declined as declined:
        return str(declined)
    arrays = [array.tobytes() for array in (*solution.values, *solution.probs)]
    return arrays, solution.proven, solution.remainder, solver.budget.left


def test_a_cell_does_not_depend_on_the_cells_before_it():
    rules = """
        def volley(dice):
            return sum(face > 4 for face in pool(dice, 6))
        lead = x = 0
        while lead < 2:
            x += roll(2, 3, highest=1) % 2
            lead += min(volley(dice), 1) if chance(0.99) else -1
        x += Bag(range(size)).draw(3) == [0, 1, 2]
        x += len(set(pool(dice, 9))) + sum(f > dice for f in shuffled(range(9))[:3])
    """
    model, cells = build(rules, dice=[6, 7], size=[4, 60])
    limits, order = Limits(states=5000), [3, 0, 1, 2, 0]
    alone = [outcome(ExactSolver(model, limits), cells.inputs(cell)) for cell in range(4)]
    solver = ExactSolver(model, limits)
    assert [outcome(solver, cells.inputs(cell)) for cell in order] == [alone[c] for c in order]
    assert [isinstance(result, str) for result in alone] == [False, True, False, True]


def test_without_patience_a_cell_is_solved_the_same_or_declined_sooner(monkeypatch):
    monkeypatch.setattr("sweep.engines.exact.budget.PATIENCE_PER_STATE", 2)
    model, cells = build("a = die(n)\nb = die(n)\nx = a * b % 7", n=[5, 100])
    solver = ExactSolver(model, Limits())
    small, large = (solver.solve(cells.inputs(cell)) for cell in (0, 1))
    assert shares(solver.solve(cells.inputs(0), patient=False)) == shares(small)
    for one in (solver, ExactSolver(model, Limits())):  # whatever earlier cells have left
        with pytest.raises(Declined, match=r"line 3: .*`method: auto`.*try `method: exact`"):
            one.solve(cells.inputs(1), patient=False)
        assert shares(one.solve(cells.inputs(1))) == shares(large)


def test_a_halt_stops_a_cell_that_is_under_way():
    model, cells = build("x = 0\nwhile x >= 0:\n x += 1")
    solver = ExactSolver(model, Limits(steps=10**15, states=10**12))
    threading.Timer(0.05, solver.halt).start()
    with pytest.raises(Halted):
        solver.solve(cells.inputs(0))
    with pytest.raises(Halted):
        solver.solve(cells.inputs(0))


def test_a_line_that_is_sure_not_to_fit_is_declined_early():
    model, cells = build("a = die(999)\nb = die(99)\nx = sum(a % n > b for n in range(1, 99))")
    solver = ExactSolver(model, Limits(states=150_000))
    solver.stages = []  # a fold has a share of its own
    with pytest.raises(Declined, match="more work than"):
        solver.solve(cells.inputs(0))
    assert solver.budget.whole - solver.budget.left < 0.1 * solver.budget.whole
