"""Groups a choice's situations into short rules, such as "hold at 21 or more".

Only the situations that best play comes to, and in which the choice matters, need a rule.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from sweep.engines.exact.state.states import Codes
from sweep.engines.play.situations import Choice, CodedColumn
from sweep.stats.bins import Floats
from sweep.stats.groups import grouped

MOST_RULES = 20
# Rules are worded for this many of the commonest cases, as many may then merge.
MOST_CASES = 500
RARE = 0.001  # a share, or a difference of shares, that isn't worth a word
_NUMBERS = "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"


@dataclass(frozen=True)
class Rule:
    """Where each variable has a value from the first to the second of its pair, do this."""

    where: dict[str, tuple[Any, Any]]
    action: str
    reached: float

    @property
    def condition(self) -> str:
        parts = (
            f"{name} is {low}" + f" to {high}" * (low != high)
            for name, (low, high) in self.where.items()
        )
        return ", ".join(parts) or "always"


def rules_of(choice: Choice, rows: Codes) -> tuple[list[Rule], int, Rule | None]:
    """The commonest rules for these situations, and how many others there are.

    Where rules are many and most say the same, they are only the exceptions to a last one.
    """
    if choice.mix is not None:
        each = np.arange(len(choice.taken))
        choice = replace(choice, options=CodedColumn.of(each, list(_mixes(choice))), taken=each)
    taken, reached = choice.options.codes[choice.taken[rows]], choice.reached[rows]
    columns = {name: replace(c, codes=c.codes[rows]) for name, c in choice.variables.items()}
    seats = CodedColumn.of(choice.seats[rows], range(choice.seats.max() + 1))
    columns = _telling({"the seat": seats} | columns, taken)
    along = _threshold(columns, taken, reached) if choice.mix is None else None
    others = {name: column for name, column in columns.items() if name != along}
    cases, firsts = _cases(others.values(), len(rows))
    weights, order = np.bincount(cases, reached), np.argsort(cases, kind="stable")
    bounds = np.searchsorted(cases[order], np.arange(len(firsts) + 1))
    ranked = np.argsort(-weights.round(12), kind="stable")

    def rule(case: int) -> Rule:
        own = order[bounds[case] : bounds[case + 1]]
        actions = [choice.options.values[code] for code in taken[own].tolist()]
        action = ", or ".join(map(_worded, dict.fromkeys(actions)))
        if along and len(set(actions)) > 1:
            action = _by_number(along, columns[along], own, actions)
        values = {name: x.values[x.codes[firsts[case]]] for name, x in others.items()}
        return Rule({name: (x, x) for name, x in values.items()}, action, float(weights[case]))

    def commonest(some: Codes) -> tuple[list[Rule], int]:
        rules = list(map(rule, some[:MOST_CASES].tolist()))
        for name, column in others.items():
            if _is_numeric(column):
                known = sorted({column.values[code] for code in np.unique(column.codes)})
                rules = _merged(rules, name, known)
        rules.sort(key=lambda rule: -round(rule.reached, 12))
        return rules[:MOST_RULES], len(rules[MOST_RULES:]) + len(some[MOST_CASES:])

    rules, more = commonest(ranked)
    usual = int(np.bincount(taken, reached).argmax())
    plain = np.bincount(cases, taken != usual) == 0
    if not more or weights[plain].sum() < weights.sum() / 2:
        return rules, more, None
    last = Rule({}, _worded(choice.options.values[usual]), float(weights[plain].sum()))
    return *commonest(ranked[~plain[ranked]]), last


def _cases(columns: Iterable[CodedColumn], size: int, *more: Codes) -> tuple[Codes, Codes]:
    return grouped([*(column.codes for column in columns), *more], size)


def _doubtful(columns: Iterable[CodedColumn], taken: Codes) -> int:
    """The rows that these columns don't tell from a row that takes another option."""
    cases, firsts = _cases(columns, len(taken))
    mixed = np.bincount(cases, taken != taken[firsts][cases]) > 0
    return int(mixed[cases].sum())


def _telling(columns: dict[str, CodedColumn], taken: Codes) -> dict[str, CodedColumn]:
    """The columns, less each that the others make needless. Numbers are the last to go."""
    doubtful = _doubtful(columns.values(), taken)
    for name in sorted(columns, key=lambda x: x != "the seat" and _is_numeric(columns[x])):
        rest = {other: column for other, column in columns.items() if other != name}
        if _doubtful(rest.values(), taken) == doubtful:
            columns = rest
    return columns


def _is_numeric(column: CodedColumn) -> bool:
    return all(type(value) in (int, float) for value in column.values)


def _threshold(columns: dict[str, CodedColumn], taken: Codes, reached: Floats) -> str | None:
    """The number along which games most often find one change of option, if it saves any words."""
    scores: dict[str, tuple[float, int]] = {}
    each = len(_cases(columns.values(), len(taken))[1])
    for name, column in columns.items():
        if _is_numeric(column):
            cases, _ = _cases((c for other, c in columns.items() if other != name), len(taken))
            numbers = np.array(column.values, np.float64)[column.codes]
            order = np.lexsort((numbers, cases))
            begins = np.diff(cases[order], prepend=-1) | np.diff(taken[order], prepend=-1)
            runs = np.bincount(cases[order], begins != 0)
            if runs.sum() <= each * 0.6:
                scores[name] = float(reached[runs[cases] == 2].sum()), -int(runs.sum())
    return max(scores, key=scores.__getitem__, default=None)


def _by_number(name: str, column: CodedColumn, rows: Codes, actions: list[Any]) -> str:
    numbers = [column.values[code] for code in column.codes[rows].tolist()]
    pairs = sorted(dict.fromkeys(zip(numbers, actions, strict=True)), key=lambda pair: pair[0])
    runs = [(action, [n for n, _ in run]) for action, run in groupby(pairs, lambda pair: pair[1])]
    words = []
    for at, (action, run) in enumerate(runs):
        span = f"{run[0]}" + f" to {run[-1]}" * (run[0] != run[-1])
        span = f"{run[-1]} or less" if at == 0 and run[-1] > min(column.values) else span
        span = f"{run[0]} or more" if at == len(runs) - 1 and run[0] < max(column.values) else span
        words.append(f"{_worded(action)} at {span}")
    return f"by {name}: {'; '.join(words)}"


def _worded(option: Any) -> str:
    """An option that is a word is its own verb."""
    return option if isinstance(option, str) and option[:1].isalpha() else f"take {option}"


def _mixes(choice: Choice) -> Iterator[str]:
    """Each situation's, as in "bet one time in three, otherwise check"."""
    options = (choice.options.values[code] for code in choice.options.codes.tolist())
    rows = zip(choice.situations.tolist(), choice.shares.tolist(), options, strict=True)
    for _, own in groupby(rows, lambda row: row[0]):
        shares = Counter[str]()
        for _, share, option in own:
            shares[_worded(option)] += share
        *rarer, (usual, most) = sorted(
            (pair for pair in shares.items() if pair[1] >= min(RARE, max(shares.values()))),
            key=lambda pair: round(pair[1], 9),
        )
        if rarer and most - rarer[0][1] < RARE:
            yield f"{', '.join(x for x, _ in rarer)} or {usual}, equally often"
        else:
            yield ", ".join(
                [*(f"{x} {_how_often(n)}" for x, n in rarer), "otherwise " * bool(rarer) + usual]
            )


def _how_often(share: float) -> str:
    near = Fraction(share).limit_denominator(len(_NUMBERS))
    if not near or abs(near - share) > RARE:
        return f"{100 * share:.2g}% of the time"
    times, of = _NUMBERS[near.numerator - 1], _NUMBERS[near.denominator - 1]
    return f"{times} time{'s' * (near.numerator > 1)} in {of}"


def _merged(rules: list[Rule], name: str, known: list[Any]) -> list[Rule]:
    """Join the rules that differ only in neighbouring values of one variable."""
    following = dict(pairwise(known))
    alike: dict[str, list[Rule]] = {}
    for rule in sorted(rules, key=lambda rule: rule.where[name]):
        run = alike.setdefault(repr((rule.action, rule.where | {name: None})), [])
        if run and following.get(run[-1].where[name][1]) == rule.where[name][0]:
            last = run.pop()
            span = last.where[name][0], rule.where[name][1]
            rule = Rule(rule.where | {name: span}, rule.action, rule.reached + last.reached)
        run.append(rule)
    merged = [rule for run in alike.values() for rule in run]
    for rule in merged:
        if rule.where[name] == (known[0], known[-1]):  # any value will do
            del rule.where[name]
    return merged
