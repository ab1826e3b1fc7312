"""What a run's summary and the report say of a model's decisions."""

from sweep.model.models import Model, RulesModel, UnreadModel


def solves(model: Model) -> bool:
    """Whether the model has a `choose` with no `think`."""
    return isinstance(model, RulesModel) and model.played.analysis.uses("_decide")


def aim_text(model: Model) -> str | None:
    if isinstance(model, UnreadModel):
        return model.aim
    return model.aim.snippet.text if isinstance(model, RulesModel) and model.aim else None
