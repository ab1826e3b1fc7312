"""Refuses text in a config or its code that a table holds in another form, so never equals."""

from collections import Counter
from collections.abc import Iterator, Mapping

from sweep.config.tables.sheet import quote
from sweep.config.tables.table import Table
from sweep.config.written import Written
from sweep.config.yaml.files import misreadings
from sweep.errors import Place, Problem


def misspelt(tables: Mapping[str, Table], written: Written) -> Iterator[Problem]:
    spelt = {text.lower() if len(text) > 1 else text: text for text in written.strings}
    for name, table in tables.items():
        for column, words in table.truths.items():
            found = [spelt[w] for word in sorted(words) for w in _forms(word) if w in spelt]
            if found:
                message = f"{quote(found[0])} is text here, but the column {quote(column)} of "
                message += (
                    f"{table.file}, which says {' and '.join(sorted(words))}, is true or false"
                )
                fix = f"write True or False here; or add `text: [{', '.join(table.truths)}]` to "
                yield Problem(message, written.strings[found[0]], f"{fix}the table `{name}`")
                break
        if not spelt.keys() & {"yes", "no"}:
            yield from _nearly_truths(table, written)
        others = (other for other in tables.values() if table.guessed and other is not table)
        cells = {
            cell: one.cell(column)
            for other in others
            for one in other.placed
            for column, cell in one.row.items()
            if isinstance(cell, str)
        }
        yield from _misread(table, {**cells, **written.strings})


def _forms(word: str) -> set[str]:
    if len(word) == 1:
        return {word}
    return {"yes", "no"} if word.lower() in ("yes", "no") else {word.lower()}


def _nearly_truths(table: Table, written: Written) -> Iterator[Problem]:
    """One other word would leave a column as text, in which `no` counts as true."""
    for name in filter(written.names, table.columns):
        cells = [(str(one.row[name]).lower(), one) for one in table.placed if one.row.get(name)]
        counts = Counter(word for word, _ in cells)
        if counts["no"] and len(cells) > counts["yes"] + counts["no"] >= len(cells) / 2:
            one = next(one for word, one in cells if word not in ("yes", "no"))
            message = f"{quote(one.row[name])} leaves a column of yes and no as text"
            fix = 'write yes or no here; or in the rules, compare the column with "yes"'
            yield Problem(message, one.cell(name), fix)


def _misread(table: Table, texts: Mapping[str, Place]) -> Iterator[Problem]:
    """A few accents may be too little to tell a file's encoding by."""
    foreign = [text for text in texts if not text.isascii() and len(text) > 2]
    if foreign and table.file.lower().endswith((".csv", ".tsv")):
        held = {cell for row in table.rows for cell in row.values()}
        for text in (text for text in foreign if text not in held):
            for wrong, encoding in misreadings(text):
                if wrong in held:
                    message = f"{table.file} was read as having {quote(wrong)} for {quote(text)}"
                    fix = f"save both as UTF-8, or add `encoding: {encoding}` to the table"
                    yield Problem(message, texts[text], fix)
                    return
