import ast

import pytest

from sweep.rules.analysis.escape import is_new
from sweep.rules.analysis.liveness import reads
from tests.rules.support import checked

CARDS = {"ace": {"cost": 1, "tags": ["a"]}}


def test_a_summary_takes_in_all_that_a_def_calls():
    functions = checked("""
        total = 0
        def leaf(n):
            global total
            total = n + players
        def odd(n): return even(n - 1) if n else die(2)
        def even(n): return max([n], key=odd) or leaf(n)
        def quiet(total):
            print(players)
            return total
    """).analysis.functions
    assert functions["odd"].calls == functions["even"].calls == {"odd", "even", "leaf"}
    effects = functions["odd"].effects
    assert (effects.chance, effects.changes) == (True, False)
    assert (effects.uses, effects.sets) == ({"total", "players"}, {"total"})
    assert functions["quiet"].effects.pure and not functions["quiet"].effects.uses


def test_a_variable_that_is_set_first_is_not_read():
    analysis = checked("a = players\nb = [a + i for i in board]\nplayers += 1").analysis
    assert reads(analysis, *analysis.core.body) == {"players", "board"}


@pytest.mark.parametrize(
    "text",
    [
        *("board['ace']['cost'] += 1", "board.get('ace')['tags'].append(1)", "board.pop('ace')"),
        "for card in board.values(): card['cost'] = 2",
        "max(board['ace']['tags'], []).append(1)",
        "{}.get(1, board['ace']['tags']).append(1)",
        "sum([], board['ace']['tags']).append(1)",
        "dict(board)['ace']['cost'] = 2",
        "def f(card): card['cost'] = 2\nf(board['ace'])",
    ],
)
def test_an_input_that_python_changes_may_change(text):
    board = ast.literal_eval(repr(CARDS))
    exec(text, {"board": board})
    assert board != CARDS
    assert checked(text).analysis.may_change("board", CARDS)


@pytest.mark.parametrize(
    "text", ["len(board)", "board['ace']['tags'][0]", "list(board.keys())", "'ace' in board"]
)
def test_an_input_that_is_only_looked_at_cannot_change(text):
    assert not checked(f"x = []\nx.append({text})").analysis.may_change("board", CARDS)


@pytest.mark.parametrize(
    ("text", "new"),
    [
        *((text, True) for text in ("board[:]", "sorted(board, key=len)", "sum(board)", "[board]")),
        *((text, False) for text in ("board", "board[0]", "max(board)", "sum([], board)")),
    ],
)
def test_a_new_value_is_known_from_a_shared_one(text, new):
    assert is_new(checked(f"x = {text}").core.body[0].value) == new
