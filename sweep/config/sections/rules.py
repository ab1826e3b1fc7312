"""Reads `model.rules` and `model.trial`, and the modules beside them that they import."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from sweep.cache import cached
from sweep.config.code import statements
from sweep.config.config import Stored
from sweep.config.sections.players import aim_as_written
from sweep.config.shapes import ModelShape
from sweep.config.yaml.files import is_importable, read_text
from sweep.config.yaml.nodes import Node, Pairs, Text
from sweep.errors import ConfigError, Problem
from sweep.model.models import RulesModel, UnreadModel
from sweep.rules.parse import Options, Rules, parse_script
from sweep.rules.script.whole import whole_script
from sweep.rules.syntax.findings import TO_PYTHON
from sweep.rules.syntax.snippet import Snippet

# Each path at which a module was sought, and what was there.
Sought = dict[str, Snippet | None]

_AS_IT_IS = "write `python:` in place of `rules:`, which runs the script as it is"


def read_rules(
    node: Node,
    shape: ModelShape,
    beside: Path | Stored,
    inputs: Collection[str],
    options: Options,
    solved: bool,
) -> tuple[RulesModel, Mapping[str, str]]:
    """The model, as yet with no records; and its new name for each that the config may spell."""
    file, config = _file(node), node.span.source.file
    folder = beside if isinstance(beside, Path) else Path(config).parent
    if file:
        rules = _whole_file(folder / file, _text(node, file, beside))
    else:
        rules = statements(node, "rules", "the text of one trial")
    trial = statements(shape.trial, "trial", "statements") if shape.trial else Snippet("", config)
    find = partial(_module, folder, folder / (file or "rules"), beside)
    way_out = _AS_IT_IS if file else TO_PYTHON
    if solved or shape.aim:  # which a Python model can't be
        way_out = "do without it"
    wanted = sorted(_wanted(shape))

    def read() -> tuple[dict[str, Any], Mapping[str, str], Mapping[str, str], Sought]:
        sought: Sought = {}

        def noted(path: str) -> Snippet | None:
            return sought.setdefault(path, find(path))

        script = whole_script(rules, file or "", trial, noted, inputs, wanted)
        return (
            vars(parse_script(script, inputs, options, way_out)),
            script.modules,
            script.aliases,
            sought,
        )

    # The config's other lines, which only messages quote, are no part of the key.
    texts = [replace(snippet, lines=()) for snippet in (rules, trial)]
    key: list[object] = ["script", texts, file, sorted(inputs), repr(options), wanted]
    while True:
        parts, modules, aliases, sought = cached(key, read)
        if sought == (found := {path: find(path) for path in sought}):
            break
        key.append(found)  # only reading the rules can tell which modules they need
    checked = Rules.__new__(Rules)
    snippet = replace(rules, others=(trial, *parts["snippet"].others[1:]))
    vars(checked).update(parts, snippet=snippet)
    return RulesModel((), checked, file, modules=modules), aliases


def unread_rules(node: Node, shape: ModelShape, beside: Path | Stored) -> UnreadModel:
    file = _file(node)
    text = _text(node, file, beside) if file else getattr(node, "text", "")
    modules = beside.modules if isinstance(beside, Stored) else {}
    trial = getattr(shape.trial, "text", "")
    return UnreadModel((), text, file, modules, trial, aim_as_written(shape))


def not_at_hand(node: Node) -> ConfigError:
    return node.error("this model's source is not at hand", "run the config's file")


def _file(node: Node) -> str | None:
    """The file that `rules: duel.py` names."""
    text = node.text.strip() if isinstance(node, Text) else ""
    if re.fullmatch(r"[^\n=#]+\.py:\w+", text):
        fix = (
            "call the function under `trial:`; or for a function in a Python model, "
            "write `python:` in place of `rules:`"
        )
        raise node.error("`rules` takes a file's name alone", fix)
    return text.replace("\\", "/") if re.fullmatch(r"(?i)[^\n=#]+\.py", text) else None


def _text(node: Node, file: str, beside: Path | Stored) -> str:
    if isinstance(beside, Stored):
        if beside.rules is None:
            raise not_at_hand(node)
        return beside.rules
    try:
        text = read_text(beside / file, "the rules")
    except ConfigError as error:
        raise error.placed(node.place) from None
    if not text.strip():
        raise node.error(f"{beside / file} is empty", "write one trial of the game in it")
    return text


def _module(folder: Path, rules: Path, beside: Path | Stored, file: str) -> Snippet | None:
    """A source file, which must lie within the folder of the config or that of the rules."""
    path = folder / file
    if isinstance(beside, Stored):
        return _whole_file(path, beside.modules[file]) if file in beside.modules else None
    if not is_importable(folder, file):
        return None
    if not any(path.resolve().is_relative_to(top.resolve()) for top in (folder, rules.parent)):
        message = f"{path} is imported, but it lies outside the folder of the config and its rules"
        raise ConfigError(Problem(message, fix="copy it there, or put the config above them both"))
    return _whole_file(path, read_text(path, "a module"))


def _whole_file(path: Path, text: str) -> Snippet:
    return Snippet(text, str(path), lines=tuple(text.split("\n")))


def _wanted(shape: ModelShape) -> set[str]:
    """Every name that the records and the aim may read."""
    texts = [aim_as_written(shape) or ""]
    for key, record in shape.record.pairs if isinstance(shape.record, Pairs) else ():
        parts = (
            (record.get("value") or key, record.get("when")) if isinstance(record, Pairs) else [key]
        )
        texts += (part.text for part in parts if isinstance(part, Text))
    return set(re.findall(r"\w+", unicodedata.normalize("NFKC", " ".join(texts))))
