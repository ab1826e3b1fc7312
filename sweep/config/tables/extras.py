"""Rows that are no cards: sums and unticked boxes below the table, and titles within it."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import fmean, median, median_high

from sweep.config.tables.cell_values import as_text, is_word
from sweep.config.tables.headings import heading_name
from sweep.config.tables.lines import SheetLine
from sweep.config.tables.sheet import Cell, quote
from sweep.config.tables.truths import is_unticked, truths
from sweep.errors import ConfigError, Problem

_SUMS = "total totals subtotal sum sums summe gesamt insgesamt somme suma soma somma totale totaal "
_SUMS += "totalt summa razem celkem összesen yhteensä toplam итого всего 合計 合计 总计 합계 σ"
_TOTALS = {*_SUMS.split(), "average", "averages", "avg", "mean"}
# What else a total's name may hold, as `Total cards in deck` does and `Total War` doesn't.
_FILLERS = {"grand", "sub", "of", "in", "the", "all", "cards", "card", "deck", "count", "number"}
# A card may well be called `Max` or `Count`, so these tell only where the numbers fit too.
_STATISTICS = {"min", "minimum", "lowest", "max", "maximum", "highest", "median", "size", "overall"}
_SUMMARY = "a row of sums or averages"
_LISTED_ROWS = 12


def without_footer(lines: Sequence[SheetLine], key: str | None) -> list[SheetLine]:
    """Less the unticked boxes and the row of sums at the end."""
    kept = _without_boxes(lines)
    if len(kept) > 1:
        *above, last = kept
        label = _label(above, key)
        totals = {n: sum(line.numbers.get(n, 0) for line in above) for n in last.numbers}
        sums = [_near(last.numbers[name], total) for name, total in totals.items()]
        unnamed = label and not _is_named(last, key) and all(sums)
        if any(sums) and (unnamed or _called_total(last, label)):
            return _without_boxes(above)
    return kept


def check_doubted(lines: Sequence[SheetLine], key: str | None) -> None:
    """Raises ConfigError if some rows may be titles, notes or sums, and may as well be cards."""
    label = _label(lines, key)
    found = dict(_by_layout(lines, label))
    found |= _unnamed(lines, label) | dict(_titles(_without_serials(lines), label))
    found |= dict(_sums(lines, key, label)) | dict.fromkeys(_summaries(lines, key, label), _SUMMARY)
    doubted = dict(sorted(found.items()))
    if not doubted:
        return
    odd = [lines[at] for at in doubted]
    cards = [line for at, line in enumerate(lines) if at not in doubted]
    first, tests = odd[0], []
    # The tests that leave out these rows, and no others.
    always = [n for n in first.columns if n.isidentifier() and all(n in c.cells for c in cards)]
    lacking = next((name for name in always if name not in first.cells), None)
    while name := max(always, key=lambda n: sum(n not in o.cells for o in odd), default=None):
        if all(name in line.cells for line in odd):
            break
        tests.append(f"{name} is not None")
        odd = [line for line in odd if name in line.cells]
    taken = {None, *(card.cells.get(label or "") for card in cards)}
    if odd and label and label.isidentifier() and taken.isdisjoint(o.cells.get(label) for o in odd):
        names = (as_text(line.cells[label]) for line in odd)
        tests.append(f"str({label}) not in {list(dict.fromkeys(names))}")
    elif odd:
        tests = []
    shown = first.cells.get(label or "", next(iter(first.cells.values())))
    message = f"{quote(as_text(shown))} may be {doubted[min(doubted)]}"
    message += f", as it has no {lacking}" * bool(lacking and ", as " not in message)
    if others := [str(lines[at].number) for at in doubted][1:]:
        more = f" and {len(others) - _LISTED_ROWS:,} more" * (len(others) > _LISTED_ROWS)
        message += f"; so may row{'s' * (len(others) > 1)} {', '.join(others[:_LISTED_ROWS])}{more}"
    test = " and ".join(tests)
    test = '"{}"'.format(test.replace('"', '\\"')) if "[" in test else test
    how = f"add `only: {test}` to the table" if test else "delete them"
    fix = f"to leave such rows out, {how}; to keep them, add `only: true`"
    raise ConfigError(Problem(message, first.place(lacking or next(iter(first.cells))), fix))


def _without_boxes(lines: Sequence[SheetLine]) -> list[SheetLine]:
    kept = list(lines)
    while kept and not _filled(kept[-1]):
        kept.pop()
    # In a table that is nothing but boxes, unticked ones are a row like any other.
    boxes = truths(cell for line in kept for cell in line.cells.values())
    return kept if kept and not boxes else list(lines)


def _by_layout(lines: Sequence[SheetLine], label: str | None) -> Iterator[tuple[int, str]]:
    """Rows that are hidden, or whose name and numbers are all merged with those above."""
    for at, line in enumerate(lines):
        if line.number in line.sheet.hidden:
            yield at, "cut from the game, as its row is hidden"
        elif label and line.numbers:
            own = ((line.number, line.columns[name]) for name in (label, *line.numbers))
            if line.sheet.merged.issuperset(own):
                yield at, "more of the card above, as their cells are merged"


def _titles(lines: Sequence[SheetLine], label: str | None) -> Iterator[tuple[int, str]]:
    """Rows that have next to nothing, or no number where the others have several."""
    sizes = [len(_filled(line)) for line in lines]
    full = [size for size in sizes if size > 1]
    if not full:
        return
    usual, counts = median_high(full), [len(line.numbers) for line in lines if line.numbers]
    numbers = min(counts) if 3 * len(counts) >= 2 * len(full) else 0
    # Beside a single column of numbers, an empty cell is no sign, but opening a run of rows is.
    bare = [at for at, size in enumerate(sizes) if size == 1]
    opens = (len(bare) > 1 and bare[0] == 0) or any(_after_gap(lines, at) for at in bare)
    for at, (line, size) in enumerate(zip(lines, sizes, strict=True)):
        if size <= 1 and (usual > 2 or (numbers and opens)):
            yield at, "a section's title or a note"
        elif numbers and not line.numbers:
            nameless = label and label not in line.cells
            apart = at == 0 or size == 2 < usual - 1 or (size < usual and _after_gap(lines, at))
            ruled = not any(map(str.isalnum, "".join(map(as_text, line.cells.values()))))
            if nameless or ruled or (numbers > 1 and apart):
                yield at, "a title, or more of the headings"


def _without_serials(lines: Sequence[SheetLine]) -> Sequence[SheetLine]:
    """A first column that only numbers the rows runs through the titles too."""
    first = next(iter(lines[0].columns)) if lines else ""
    serials = [line.numbers.get(first, math.nan) for line in lines]
    if not all(b == a + 1 for a, b in pairwise(serials)):
        return lines
    cells = ({name: cell for name, cell in line.cells.items() if name != first} for line in lines)
    return [replace(line, cells=own) for line, own in zip(lines, cells, strict=True)]


def _unnamed(lines: Sequence[SheetLine], label: str | None) -> dict[int, str]:
    """Rows below the last name that lack what every card has, or whose numbers top all cards'."""
    cards = [line for line in lines if label in line.cells]
    if not cards or lines[: len(cards)] != cards:
        return {}
    always = set(cards[0].cells).intersection(*(card.cells for card in cards)) - {label}
    tops = {name: max(card.numbers.get(name, 0) for card in cards) for name in cards[0].columns}
    found = {}
    for at, line in enumerate(lines[len(cards) :], len(cards)):
        if len(line.numbers) > 1 and all(n > tops[name] for name, n in line.numbers.items()):
            found[at] = _SUMMARY
        elif always - line.cells.keys():
            found[at] = "no part of the table"
    return found


def _summaries(lines: Sequence[SheetLine], key: str | None, label: str | None) -> Iterator[int]:
    """The first row, and the last ones, where both name and numbers sum up the rows between."""
    known = _TOTALS | _FILLERS | _STATISTICS

    def suits(line: SheetLine) -> bool:
        words = {word for word in _words(line, label) if word and not word.isdigit()}
        fitting = not words or (words & known and words <= {*known, *line.columns})
        return bool(label and line.numbers and fitting)

    end = next((at + 1 for at in reversed(range(len(lines))) if not suits(lines[at])), 0)
    start = int(end > 0 and suits(lines[0]))
    for at in (*range(start), *range(end, len(lines))) if end - start > 1 else ():
        own = lines[at].numbers
        columns = {n: [c.numbers[n] for c in lines[start:end] if n in c.numbers] for n in own}
        any_kind = _words(lines[at], label) & {*_TOTALS, *_STATISTICS, "count"}
        ways = (sum, len, fmean, median, min, max) if any_kind else (sum,)
        fits = [
            bool(column) and any(_near(own[name], way(column), 0.05) for way in ways)
            for name, column in columns.items()
            if name != label
        ]
        if (fits and all(fits)) or (any(fits) and at == 0 and _called_total(lines[at], label)):
            yield at


def _sums(
    lines: Sequence[SheetLine], key: str | None, label: str | None
) -> Iterator[tuple[int, str]]:
    """Rows that are called a total, or that have no name and add up those above them."""
    whole, run, counts = Counter[str](), Counter[str](), Counter[str]()
    for at, line in enumerate(lines):
        own, apart = line.numbers, at == len(lines) - 1 and _after_gap(lines, at)
        sums = [
            counts[name] > 1 and any(_near(n, x) for x in (whole[name], run[name]))
            for name, n in own.items()
        ]
        if _is_named(line, key):
            low = at >= len(lines) - 3 or any(sums)
            hinted = _words(line, label) & _TOTALS and all(sums)
            doubted = bool(hinted or (low and _called_total(line, label)))
        elif label:  # formulas that are filled down past the last card give zeros
            means = (_near(n, whole[name] / max(1, counts[name]), 0.05) for name, n in own.items())
            doubted = any(sums) or apart or not any(own.values()) or all(means)
        else:
            enough = apart or (at == len(lines) - 1 > 2 and len(own) > 1)
            doubted = enough and all(sums)
        if own and doubted:
            run.clear()
            yield at, _SUMMARY
        else:
            for total in (whole, run):
                total.update(own)
            counts.update(own.keys())


def _label(lines: Sequence[SheetLine], key: str | None) -> str | None:
    """The column that names the rows: the key, or else the first that is mostly words."""
    if key or not lines:
        return key
    for name in lines[0].columns:
        words = [cell for line in lines if _is_name(cell := line.cells.get(name, False))]
        if 2 * len(words) > len(lines) and len(set(words)) > (len(words) > 1):
            return name
    return None


def _words(line: SheetLine, label: str | None) -> set[str]:
    """Those of a row's name."""
    names = (cell for cell in (line.cells.get(label or "", ""), *line.cells.values()) if cell)
    return set(heading_name(as_text(next(filter(_is_name, names), ""))).split("_"))


def _called_total(line: SheetLine, label: str | None) -> bool:
    words = _words(line, label)
    return bool(words & _TOTALS) and words <= {*_TOTALS, *_FILLERS, *line.columns}


def _is_named(line: SheetLine, key: str | None) -> bool:
    return key in line.cells or any(map(_is_name, line.cells.values()))


def _is_name(cell: Cell) -> bool:
    return is_word(cell) and not is_unticked(cell) and cell not in ("TRUE", "-")


def _filled(line: SheetLine) -> list[Cell]:
    return [cell for cell in line.cells.values() if not is_unticked(cell)]


def _after_gap(lines: Sequence[SheetLine], at: int) -> bool:
    return at > 0 and lines[at].number > lines[at - 1].number + 1


def _near(a: float, b: float, within: float = 1e-9) -> bool:
    return math.isclose(a, b, abs_tol=within)
