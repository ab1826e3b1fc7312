"""Runs the rules as written up to a person's next choice, and gathers what that seat is told."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from sweep.chance.dice import Chance, Question, Undecided
from sweep.chance.objects import Instance
from sweep.engines.play.choosers import Recall
from sweep.errors import RuleError
from sweep.model.models import Limits, RulesModel
from sweep.rules.runtime.guard import FILENAME
from sweep.rules.syntax.scopes import mentions_print
from sweep.rules.values.describing import display
from sweep.seat.seen_text import Sights
from sweep.trace.prints import LEFT_OUT, Printer, own_variables
from sweep.trace.transcript import Prints, innermost_frame


@dataclass
class Scene:
    """`news` is since the person's last choice. There are no `options` if the game is over."""

    sights: Sights
    news: list[str] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)  # the prints of a face-down game
    options: list[str] = field(default_factory=list)
    seats: set[int] = field(default_factory=set)  # that have chosen
    failure: RuleError | None = None
    variables: Mapping[str, Any] = field(default_factory=dict)


class Stage(Chance):
    """Each scene is played from the start of the game, so that to undo is only to forget."""

    def __init__(self, model: RulesModel, limits: Limits, cast: list[Instance]) -> None:
        super().__init__()
        self.face_up, self.cast, self.prints = model.face_up, cast, mentions_print(model.rules.tree)
        rules, self.inputs = model.played, model.rules.inputs - model.rules.assigned
        self.printers = [
            Printer(rules, rules.tree, limits, self, x) for x in sorted({False, self.prints})
        ]

    def show(self, inputs: Mapping[str, Any], state: int, recall: Recall) -> Scene:
        (plain, ending), *printed = (self._play(x, inputs, state, recall) for x in self.printers)
        for scene, same in printed:
            if same == ending:
                return scene
            (plain.news if self.face_up else plain.withheld).append(f"({LEFT_OUT})")
        return plain

    def _play(
        self, printer: Printer, inputs: Mapping[str, Any], state: int, recall: Recall
    ) -> tuple[Scene, object]:
        scene = self.scene = Scene(Sights(self.cast))
        self.recall, recall.stream, recall.met = recall, self.stream, 0
        printer.heard = Prints((scene.news if self.face_up else scene.withheld).append)
        printer.runtime.builtins["_new"] = scene.sights.new
        with suppress(Undecided):
            scene.failure = printer.play(inputs, state) or recall.failure
        scene.variables = printer.variables
        return scene, (printer.ending(), scene.options, str(scene.failure))

    def reveal(self, value: Any, to: Any) -> bool:
        seats = to if isinstance(to, (list, tuple, range)) else [to]
        if not self.face_up and (to is None or self.recall.person in seats):
            who = "All" if to is None else "You"
            self.scene.news.append(f"{who} see {self.scene.sights.shown(value, True)}")
        return False

    def _chosen(self, question: Question) -> int:
        scene, recall, own = self.scene, self.recall, question.seat == self.recall.person
        scene.seats.add(question.seat)
        texts = self._texts(question.options) if own else []
        if own and recall.met == len(recall.made) and not recall.failure:
            scene.options = texts
            scene.news += self._situation()
            raise Undecided
        option = recall(question)
        if own:
            scene.news[:] = [f"You choose {texts[option]}"]
        elif not question.secret:
            (text,) = self._texts([question.options[option]])
            scene.news.append(f"Seat {question.seat} chooses {text}")
        return option

    def _texts(self, options: list[Any]) -> list[str]:
        if all(isinstance(x, str) and x.isprintable() and x and x == x.strip() for x in options):
            return options
        return list(map(display, options)) if self.face_up else self.scene.sights.offered(options)

    def _situation(self) -> list[str]:
        """The options' instances as last revealed; or face up, for want of prints, variables."""
        sights, frame, known = self.scene.sights, innermost_frame([FILENAME]), dict[str, Any]()
        if not self.face_up:
            return [f"Last seen: {x}" for name, x in sights.last_seen.items() if name in sights.met]
        while not self.prints and frame and (frame := frame.f_back):  # the first is `choose`'s own
            if frame.f_code.co_filename == FILENAME:
                known = dict(own_variables(frame.f_locals)) | known
        return [
            f"  {name} = {display(x)}"
            for name, x in known.items()
            if name not in self.inputs and not (type(x) is Instance and x.cls.role != "instance")
        ]
