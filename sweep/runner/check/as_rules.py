"""Tries a Python model as rules, for `sweep check`, and says how to make the change."""

import ast
import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sweep.config.config import Config
from sweep.config.load import parse_config
from sweep.engines import registry
from sweep.engines.interface import Declined
from sweep.errors import SweepError
from sweep.model.models import Model, RulesModel, Script, ScriptModel
from sweep.rules.builtins import FUNCTIONS
from sweep.rules.parse import parse_rules
from sweep.rules.syntax import scopes
from sweep.rules.syntax.snippet import Snippet
from sweep.table.provenance import recipe, stored_files

TRIED_TRIALS, TRIED_STEPS = 5, 100_000

_DICE = ["Bag", *(name for name, entry in FUNCTIONS.items() if entry.chance)]
_MAIN = "__name__ == '__main__'"


def advice(config: Config) -> list[str]:
    """The steps, if the model then passes the checker, plays a few trials and compiles."""
    model = config.model
    if not isinstance(model, ScriptModel):
        return []
    if not model.script.function:
        return _for_whole_script(config, model.script)
    if len(model.sources) > 1:
        return []
    file, inputs = model.script.file, list(config.cells.inputs(0))
    lines = model.sources[file].removeprefix("\ufeff").split("\n")
    tree, steps = ast.parse("\n".join(lines)), []
    if not (function := scopes.definitions(tree).get(model.script.function)):
        return []
    for node in tree.body:
        if isinstance(node, ast.If) and ast.unparse(node.test) == _MAIN:
            span = range(node.lineno - 1, node.end_lineno or node.lineno)
            lines[span.start : span.stop] = [""] * len(span)
            steps.append(f'delete the block under `if __name__ == "__main__":`, line {node.lineno}')
    dice = _dice_parameter(function, inputs)
    prefix = rf"\b(?:\w+\.)*{dice or 'rng'}\.(?=({'|'.join(_DICE)})\b)"
    text = "\n".join(lines)
    if found := re.search(prefix, text):
        call = f"{found[1]}(...)"
        steps.append(f"write `{call}` for `{found[0]}{call}`, and likewise for any other dice")
    kept = scopes.bound_in(ast.parse(text).body)
    ending = _ending(model, function, dice, inputs, kept)
    rules = Snippet("\n".join([re.sub(prefix, "", text), *ending]))
    if kept & set(inputs) or not _runs(
        config, lambda: RulesModel(model.records, parse_rules(rules, inputs))
    ):
        return []
    return [
        f"{file} would also run as rules, which compile to machine code. To switch:",
        f"  in the config, replace the `python` line with `rules: {file}`",
        *(f"  in {file}, {step}" for step in steps),
        f"  end {file} with these lines:",
        *(f"    {line}" for line in ending),
    ]


def _for_whole_script(config: Config, script: Script) -> list[str]:
    text = re.sub(r"\bpython(?=[\"']?\s*:\s*\S+\.py)", "rules", config.resolved, count=1)
    modules, rules = dict(script.sources), script.sources[script.file]
    stored = replace(stored_files(recipe(config)), script=None, rules=rules, modules=modules)
    if not _runs(config, lambda: parse_config(text, config.file, stored=stored).model):
        return []
    return [f"{script.file} would also compile to machine code: write `rules:` for `python:`"]


def _dice_parameter(function: ast.FunctionDef, inputs: list[str]) -> str:
    args = function.args
    names = [arg.arg for arg in (*args.posonlyargs, *args.args, *args.kwonlyargs)]
    return "rng" if "rng" in names else next((name for name in names[:1] if name not in inputs), "")


def _ending(
    model: ScriptModel, function: ast.FunctionDef, dice: str, inputs: list[str], taken: set[str]
) -> list[str]:
    """Lines that play one game, and put each result in its variable."""
    taken = taken | {record.name for record in model.records} | set(inputs)
    result = next(name for n in range(len(taken) + 1) if (name := "result" + "_" * n) not in taken)
    params = [arg.arg for arg in scopes.parameters(function.args)]
    given = [name for name in inputs if name in params or function.args.kwarg]
    arguments = [*[f"{dice}=None"] * bool(dice), *(f"{n}={n}" for n in given if n != dice)]
    needed = dict.fromkeys(record.name for record in model.records)
    for record in model.records:
        reads = record.test.reads if record.test else [record.when] if record.when else []
        needed |= dict.fromkeys(sorted(set(reads) - set(inputs)))
    lines = [f"{result} = {function.name}({', '.join(arguments)})"]
    return lines + [f'{name} = {result}.get("{name}")' for name in needed]


def _runs(config: Config, model: Callable[[], Model]) -> bool:
    try:
        setting = model(), config.cells, config.seed, replace(config.limits, steps=TRIED_STEPS)
        pieces = registry.build("python", *setting).sample(np.arange(1), range(TRIED_TRIALS))
        if any(piece.failures for piece in pieces):
            return False
        registry.build("native", *setting)
    except (SweepError, Declined):
        return False
    return True
