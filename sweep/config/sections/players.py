"""Reads who sees what, and who wants what: `model.face_up` and `model.aim`."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import replace

from sweep.config.shapes import ModelShape
from sweep.config.yaml.nodes import Items, Node, Pairs, Problems, Text
from sweep.config.yaml.scalars import literal
from sweep.errors import Problem
from sweep.model.models import RulesModel
from sweep.rules.analysis.decisions import Waiting, decisions
from sweep.rules.analysis.secrets import secret_choices, unrevealed_shuffles
from sweep.rules.parse import Expression, Rules
from sweep.rules.runtime.aims import WHO_WANTS, AimForm

_FORMS = {"versus": AimForm.VERSUS, "team": AimForm.TEAM}
_WHO_SEES = (
    "under `model:`, add `face_up: true` if a seat sees every variable, other hands included; or "
    "`face_up: false` if it sees only open choices, and what the rules `reveal` to it"
)


def with_players(
    model: RulesModel,
    shape: ModelShape,
    condition: Callable[[Node], Expression],
    problems: Problems,
    before_face_up: bool = False,
) -> RulesModel:
    """For rules that choose. A stored config from `before_face_up` is read as it was played."""
    rules = model.rules
    first = rules.at(decisions(rules.analysis)[0])
    form, node = _form(shape.aim) if shape.aim else (AimForm.PLAIN, None)
    if before_face_up:
        form = AimForm.LIST_OR_VERSUS
    elif shape.face_up is None:
        message, fix = "choose() needs to know what a seat can see", _WHO_SEES
        if form is AimForm.PLAIN and not isinstance(shape.aim, Items) and _names_a_seat(rules):
            message += ", and who wants what"
            fix += f". And if a seat other than 0 chooses, {WHO_WANTS}"
        problems.found.append(Problem(message, first, fix))
    else:
        model = replace(model, face_up=_is_true(shape.face_up))
        problems.found += _face_up(rules) if model.face_up else _face_down(rules, shape.face_up)
    if node is None:
        fix = "under `model:`, add what seat 0 wants high, as in `aim: points`"
        problems.found.append(Problem("choose() needs an aim", first, fix))
        return model
    return replace(model, aim=condition(_as_text(node)), aim_form=form)


def aim_as_written(shape: ModelShape) -> str | None:
    if shape.aim is None:
        return None
    form, node = _form(shape.aim)
    text = getattr(_as_text(node), "text", "").strip()
    return text if form is AimForm.PLAIN else f"{form.name.lower()}: {text}"


def _face_up(rules: Rules) -> Iterator[Problem]:
    for word in secret_choices(rules.tree, rules.analysis):
        fix = "remove `secret`, or say `face_up: false`"
        yield Problem("with `face_up: true`, no choice is secret", rules.at(word.value), fix)
    for waiting in Waiting(rules.analysis).places():
        yield Problem(
            "a seat chooses while this result of chance waits, and could peek at it",
            rules.at(waiting),
            "choose first, on a line of its own; or if the seat may see it, put it in a variable",
        )
    for node in unrevealed_shuffles(rules.tree, rules.analysis):
        yield Problem(
            "with `face_up: true`, a seat that chooses would see all that this shuffles or samples",
            rules.at(node),
            "if that is so, `reveal(...)` it in this statement or the next. To hide the next card, "
            "write `deck = Bag(cards)` and `deck.draw()`. For hidden hands, say `face_up: false`",
        )


def _face_down(rules: Rules, node: Node) -> Iterator[Problem]:
    if not (rules.analysis.uses("_reveal") or secret_choices(rules.tree, rules.analysis)):
        yield Problem(
            "face down, a seat sees no die or card until it is revealed, and nothing here is",
            node.place,
            "show a seat what it sees, as in `reveal(hand, to=seat)`; or say `face_up: true`. "
            "A game that really shows nothing says `reveal(None)`",
        )


def _names_a_seat(rules: Rules) -> bool:
    """Whether a seat other than 0 may choose."""
    places = {(node.lineno, node.col_offset) for node in decisions(rules.analysis)}
    return any(
        not (isinstance(seat, ast.Constant) and seat.value == 0)
        for node in ast.walk(rules.tree)
        if isinstance(node, ast.Call) and (node.lineno, node.col_offset) in places
        for seat in (*node.args[1:2], *(x.value for x in node.keywords if x.arg == "seat"))
    )


def _form(node: Node) -> tuple[AimForm, Node]:
    if not isinstance(node, Pairs):
        return AimForm.PLAIN, node
    match node.pairs:
        case [(key, value)] if key.text in _FORMS:
            if isinstance(value, Items):
                fix = "for an entry for each seat, write the list alone: `aim: [gold, fame]`"
                raise value.error(f"{key} takes one number, not a list", fix)
            return _FORMS[key.text], value
    raise node.error("in braces, `aim` takes one key, `versus` or `team`", WHO_WANTS)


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
