"""The shipped examples, and new configs made from them or for a script."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from sweep.config.config import Config
from sweep.config.drafting.draft import Draft
from sweep.config.load import load_config, load_mapping, name_fault
from sweep.config.sections.scripts import parsed
from sweep.config.shapes import json_schema
from sweep.config.yaml.compose import compose
from sweep.config.yaml.files import path_beside, read_text
from sweep.config.yaml.nodes import Node, Pairs, Problems, Source, Text
from sweep.config.yaml.scalars import quoted
from sweep.config.yaml.values import named
from sweep.errors import ConfigError, SweepError, UsageError, did_you_mean

SCHEMA_FILE = "schema.json"


def schema_text() -> str:
    return json.dumps(json_schema(), indent=2) + "\n"


def examples_folder() -> Path:
    """A wheel holds the examples inside the package; a checkout has them in configs/."""
    package = Path(__file__).parents[1]
    return package / "examples" if (package / "examples").is_dir() else package.parent / "configs"


def examples() -> dict[str, str]:
    """Each example's name and description."""
    found = {}
    for path in sorted(examples_folder().glob("*.yaml")):
        try:
            description = _root(read_text(path)).get("description")
        except ConfigError:  # a checkout's configs/ also holds the user's work in progress
            continue
        found[path.stem] = (
            " ".join(description.text.split()) if isinstance(description, Text) else ""
        )
    return found


def copy_example(example: str, name: str, folder: Path) -> list[Path]:
    """Write NAME.yaml in `folder`, with the files that it needs. Gives the new ones, it first."""
    known, example = examples(), example.removesuffix(".yaml")
    if example not in known:
        hint = did_you_mean(example, known) or "`sweep new --list` shows them"
        raise UsageError(f"there is no example `{example}`; {hint}")
    _check(name)
    own, shared = _files(examples_folder() / f"{example}.yaml", name)
    for file, text in (own | shared).items():
        path = folder / file
        if path.is_symlink() or path.exists():
            if file in own:
                raise UsageError(f"{path} exists, and was left as it is; choose another name")
            if not path.is_file() or read_text(path) != text:
                raise UsageError(f"the example needs its own {path}; move yours away first")
    shared[SCHEMA_FILE] = schema_text()
    new = own | {file: text for file, text in shared.items() if not (folder / file).exists()}
    return _write_all({folder / file: text for file, text in new.items()})


def draft_for(script: Path, name: str, folder: Path) -> list[Path]:
    """As `copy_example`, for a script that stays where it is, and is never run."""
    _check(name)
    path, tree = folder / f"{name}.yaml", parsed(read_text(script, "a script"), str(script))
    model = load_mapping({"model": {"python": str(script), "record": {"x": "flag"}}}).model
    others = (x for x in model.sources.items() if not script.as_posix().endswith(x[0]))
    draft = Draft(tree, [parsed(text, file) for file, text in others])
    if os.path.lexists(path):
        raise UsageError(f"{path} exists, and was left as it is; choose another name")
    try:
        file = Path(os.path.relpath(script.resolve(), folder.resolve())).as_posix()
    except ValueError:  # it is on another drive
        file = script.resolve().as_posix()
    schema = {} if (folder / SCHEMA_FILE).exists() else {folder / SCHEMA_FILE: schema_text()}
    heading = f"# yaml-language-server: $schema={SCHEMA_FILE}\n"
    written = _write_all({path: heading + draft.text("rules", file), **schema})
    try:
        load_config(path)
    except ConfigError as error:
        if draft.results or any(one.position[0] != str(path) for one in error.problems):
            path.write_text(heading + draft.text("python", file), encoding="utf-8")
    return written


def _check(name: str) -> None:
    if fault := name_fault(name):
        raise UsageError(f"`{name}` can't name a config: {fault}; use letters, digits and `_`")


def _files(path: Path, name: str) -> tuple[dict[str, str | bytes], dict[str, str]]:
    """The files that belong to the new config alone, and helpers that configs may share."""
    config = load_config(path)
    text, shared = config.written, dict(config.model.sources)
    own: dict[str, str | bytes] = {}
    root = _root(text)
    edits, model = [(root.get("name"), name)], root.get("model")
    assert isinstance(model, Pairs)
    if script := config.model.stored():
        own[f"{name}.py"] = shared.pop(script["file"])
        if f"{name}.py" in shared:
            raise UsageError(f"the example has a helper called {name}.py; choose another name")
        edits.append((model.get("python"), f"{name}.py:{script['function']}".rstrip(":")))
    elif rules := config.model.rules_file:
        own[f"{name}.py"] = shared.pop(rules)
        edits.append((model.get("rules"), f"{name}.py"))
    for node, sheet in _sheets(config, root):
        copy = f"{name}{sheet.suffix}" if sheet.stem == path.stem else f"{name}_{sheet.name}"
        own[copy] = sheet.read_bytes()
        edits.append((node, copy))
    spans = {(node.span.start, node.span.end, value) for node, value in edits if node}
    for start, end, value in sorted(spans, reverse=True):
        text = text[:start] + quoted(value) + text[end:]
    # Comments may show commands to try.
    text = text.replace(f"configs/{path.name}", f"configs/{name}.yaml")
    text = text.replace(f"results/{config.name}.", f"results/{name}.")
    return {f"{name}.yaml": text, **own}, shared


def _sheets(config: Config, root: Pairs) -> Iterator[tuple[Node | None, Path]]:
    """Where the config names each table's file, and that file."""
    for name, (_, node) in named(root.get("tables"), Problems()).items():
        path = path_beside(Path(config.file).parent, config.tables[name].file)
        yield node.get("file") if isinstance(node, Pairs) else node, path


def _root(text: str) -> Pairs:
    root = compose(text, Source("", tuple(text.split("\n"))), Problems())
    return root if isinstance(root, Pairs) else Pairs(root.span, ())


def _write_all(files: Mapping[Path, str | bytes]) -> list[Path]:
    written: list[Path] = []
    try:
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            mode, encoding = ("x", "utf-8") if isinstance(text, str) else ("xb", None)
            with path.open(mode, encoding=encoding) as file:
                written.append(path)
                file.write(text)
    except OSError as error:
        for path in written:
            path.unlink(missing_ok=True)
        raise SweepError(
            f"can't write {error.filename or 'the config'}: {error.strerror}"
        ) from None
    return written
