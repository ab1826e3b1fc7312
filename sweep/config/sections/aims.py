"""Reads `model.aim` and `model.face_up`, and checks them against the rules' decisions."""

from collections.abc import Collection

from sweep.config.code import Options, read_condition
from sweep.config.shapes import ModelShape
from sweep.config.yaml.nodes import Items, Node, Problems, Text
from sweep.config.yaml.scalars import literal
from sweep.errors import Problem
from sweep.rules.analysis.decisions import decisions, shuffles
from sweep.rules.parse import Expression, Rules

_BAG = (
    "write `deck = Bag(cards)` and `deck.draw()`, which hides the next card; or if the order is "
    "public, add `face_up: true` to the model. Hidden hands are not supported yet"
)


def read_aim(
    shape: ModelShape,
    rules: Rules | None,
    inputs: Collection[str],
    options: Options,
    problems: Problems,
    warnings: Problems,
) -> Expression | None:
    """`rules` is None for a Python model."""
    chosen = decisions(rules.analysis) if rules else []
    face_up = shape.face_up is not None and _is_true(shape.face_up)
    if not (rules and chosen):
        if shape.aim:
            fix = "remove it, or let a seat decide in the rules: `move = choose(moves)`"
            warnings.add(shape.aim, "`aim` is what `choose` plays for, and nothing chooses", fix)
        return None
    for node in [] if face_up else shuffles(rules.analysis)[:1]:
        message = "a seat that chooses sees every variable, so it would see this shuffle's order"
        problems.found.append(Problem(message, rules.at(node), _BAG))
    if shape.aim is None:
        fix = "under `model:`, add what seat 0 wants high, as in `aim: points`"
        problems.found.append(Problem("choose() needs an aim", rules.at(chosen[0]), fix))
        return None
    return read_condition(_as_text(shape.aim), rules, inputs, options)


def aim_as_written(shape: ModelShape) -> str | None:
    node = shape.aim and _as_text(shape.aim)
    return node.text.strip() if isinstance(node, Text) else None


def _is_true(node: Node) -> bool:
    value = literal(node) if isinstance(node, Text) else None
    if not isinstance(value, bool):
        raise node.error("`face_up` is true or false", "write `face_up: true`")
    return value


def _as_text(node: Node) -> Node:
    """YAML reads `[a, b]` as its own list, and here that is one expression."""
    if not isinstance(node, Items):
        return node
    if not node.items or not all(isinstance(item, Text) for item in node.items):
        raise node.error("`aim` lists one expression for each seat", "put the whole list in quotes")
    texts = [item.text for item in node.items if isinstance(item, Text)]
    return Text(node.span, f"[{', '.join(texts)}]")
