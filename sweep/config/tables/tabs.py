"""Which of a workbook's sheets hold a table."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache

from sweep.config.tables.headings import heading_name, heading_row, names_in
from sweep.config.tables.options import TableOptions
from sweep.config.tables.sheet import Sheet, quote
from sweep.config.yaml.nodes import Problems, Text
from sweep.config.yaml.scalars import spell
from sweep.errors import ConfigError, did_you_mean


class Tabs:
    """`shown` says whether each is visible."""

    def __init__(self, file: str, shown: Mapping[str, bool], read: Callable[[str], Sheet]) -> None:
        self.file, self.shown, self.read = file, shown, cache(read)
        self.listed = f"its sheets are {', '.join(map(quote, shown))}"

    def chosen(self, options: TableOptions, warnings: Problems) -> list[Sheet]:
        """Those that the config names, or the one that is named like the table, or that fits it."""
        titles = list(map(self.named, options.sheets))
        if len(set(titles)) < len(titles):
            raise options.sheets[-1].error("a sheet comes twice here", "remove one")
        titles = titles or [self.alike(options.name) or self.fitting(options, warnings)]
        return list(map(self.read, titles))

    def named(self, node: Text) -> str:
        if title := self.alike(node.text):
            return title
        fix = did_you_mean(node.text, self.shown) or self.listed
        raise node.error(f"{self.file} has no sheet {node}", fix)

    def alike(self, name: str) -> str | None:
        titles = [title for title in self.shown if heading_name(title) == heading_name(name)]
        return name if name in self.shown else titles[0] if len(titles) == 1 else None

    def fitting(self, options: TableOptions, warnings: Problems) -> str:
        """The only one that has the key, or else the first, if the others hold other things."""
        first, *others = [title for title in self.shown if self.shown[title]] or self.shown
        found = {first: self.headings(first, options)}
        for title in others:
            with suppress(ConfigError):  # it is too large to be the table
                found[title] = self.headings(title, options)
        fit = [title for title, own in found.items() if own and own >= options.named.keys()]
        if len(fit) < 2:
            return fit[0] if fit else first
        own = found[fit[0]]
        twins = [title for title in fit if 2 * len(found[title] & own) > len(found[title] | own)]
        if len(twins) > 1 or len(own) == 1 or fit[0] != first:
            fix = f"name one, as in `sheet: {spell(fit[0 if len(own) > 1 else 1])}`"
            fix += f", or all: `sheet: [{', '.join(map(spell, twins))}]`" * (len(twins) > 1)
            message = f"{self.file} has several sheets that may be this table: "
            raise options.file.error(message + ", ".join(map(quote, fit)), fix)
        message = f"{self.file} has several sheets, and the first, {quote(first)}, is read"
        warnings.add(options.file, message, f"name one: `sheet: NAME`; {self.listed}")
        return first

    def headings(self, title: str, options: TableOptions) -> set[str]:
        if not (sheet := self.read(title)).rows:
            return set()
        top = options.top or heading_row(sheet, options.named)
        return set(options.names) or names_in(sheet.rows.get(top, {}))
