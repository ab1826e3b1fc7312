"""What `check`, a run's summary and the report say of a model's decisions."""

from collections.abc import Iterator

from sweep.engines.interface import Declined
from sweep.model.models import Model, RulesModel, UnreadModel
from sweep.rules.analysis.decisions import decisions


def solves(model: Model) -> bool:
    """Whether the model has a `choose` with no `think`."""
    return isinstance(model, RulesModel) and model.played.analysis.uses("_decide")


def aim_text(model: Model) -> str | None:
    if isinstance(model, UnreadModel):
        return model.aim
    return model.aim.snippet.text if isinstance(model, RulesModel) and model.aim else None


def choice_remarks(model: Model) -> Iterator[str]:
    """The variables that each decision rests on, so that a designer can spot one that is secret."""
    if not (isinstance(model, RulesModel) and model.aim):
        return
    from sweep.engines.exact.play.program import rests_on

    try:
        found = {line: ", ".join(names) or "no variable" for line, names in rests_on(model).items()}
    except Declined:
        found = {node.lineno: "any variable" for node in decisions(model.played.analysis)}
    for line, names in found.items():
        yield f"the choice at {model.line_name(line)} rests on: {names}"
    yield "a seat that chooses sees every variable; hidden hands are not supported yet"
