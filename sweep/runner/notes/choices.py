"""What a run's summary and the report say of a model's decisions."""

from sweep.config.config import Config
from sweep.errors import printable
from sweep.model.models import Model, RulesModel, UnreadModel
from sweep.runner.notes.failures import cell_name

MOST_NAMES = 8


def solves(model: Model) -> bool:
    """Whether the model has a `choose` with no `think`."""
    return isinstance(model, RulesModel) and model.played.analysis.uses("_decide")


def aim_text(model: Model) -> str | None:
    if isinstance(model, UnreadModel):
        return model.aim
    return model.aim.snippet.text if isinstance(model, RulesModel) and model.aim else None


def audit(config: Config) -> list[str]:
    """Face down, what each seat is unsure of: in the first cell, and in the last if it differs."""
    if not (isinstance(model := config.model, RulesModel) and model.face_down):
        return []
    from sweep.engines.play.paused_cells import PausedModel
    from sweep.engines.play.secrets.audit import unsure

    paused, cells = PausedModel(model, config.limits), config.cells
    ends = dict.fromkeys([0, len(cells) - 1] if len(cells) else [])
    found = {cell: own for cell in ends if (own := unsure(paused, cells.inputs(cell)))}
    if len(set(map(repr, found.values()))) == 1:
        found = dict([found.popitem()])
    lines = []
    for cell, seats in found.items():
        where = f", with {cell_name(cells, cell)}" * (len(found) > 1)
        lines.append(f"what each seat is unsure of when it chooses{where}:")
        for seat, names in seats.items():
            more = f", and {len(names) - MOST_NAMES} more" * (len(names) > MOST_NAMES)
            lines.append(
                printable(f"  seat {seat}: {', '.join(names[:MOST_NAMES]) or 'nothing'}{more}")
            )
    return lines
