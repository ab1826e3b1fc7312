"""Narrates one trial of a Python model: its calls of `rng`, and its prints."""

import io
from collections.abc import Callable, Mapping
from typing import Any, TextIO, cast

from sweep.engines.script.script_sampler import ScriptSampler
from sweep.errors import SweepError
from sweep.runner.pools.process import Died, Process
from sweep.trace.transcript import (
    CODE_WIDTH,
    Detail,
    Prints,
    Say,
    Transcript,
    abridged,
    innermost_frame,
    narrated_chance,
)


def narrate_script(
    sampler: ScriptSampler, inputs: Mapping[str, Any], state: int, say: Say, detail: Detail
) -> Mapping[str, Any]:
    """Tell the trial, and give its results. Raises RuleError if it fails."""
    if detail == "usual":
        with abridged(say) as say:
            return narrate_script(sampler, inputs, state, say, "full")
    sources = {file: text.split("\n") for file, text in sampler.script.sources.items()}
    widest = max(len(f"{file}:{len(lines)}") for file, lines in sources.items())
    transcript = Prints(say) if detail == "brief" else Transcript(say, widest + 1, CODE_WIDTH)
    prints = _Output(transcript)

    def tell(note: str) -> None:
        prints.finish()
        if frame := innermost_frame(sources):
            file, line = frame.f_code.co_filename, frame.f_lineno
            transcript.note(f"{file}:{line}", sources[file][line - 1].strip(), note)

    telling = True
    chance = narrated_chance(tell, lambda: telling)
    sampler = ScriptSampler(sampler.model, sampler.cells, sampler.seed, sampler.limits, chance)
    generators = sampler.runs.generators
    try:
        results = sampler.retell(inputs, state, cast(TextIO, prints))
        if not generators.doubted:
            return results
        telling = False
        with sampler.running():  # which finds out whether those seeds are fixed
            sampler.player()(inputs, state)
        if not any(generators.fixed_lines.values()):
            return results
        telling = True
        say("\nThat used a fixed seed. With the trial's own chance in its place:\n")
        return sampler.retell(inputs, state, cast(TextIO, prints))
    finally:
        prints.finish()


class _Output(io.TextIOBase):
    """Hands a transcript whole lines."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript, self._unfinished = transcript, ""

    def write(self, text: str) -> int:
        *lines, self._unfinished = (self._unfinished + text).split("\n")
        for line in lines:
            self._transcript.speak(line)
        return len(text)

    def finish(self) -> None:
        if self._unfinished:
            self.write("\n")


def in_model_process(work: Callable[[Say], bool], say: Say) -> bool:
    """Do the work in a process that hashes strings as a run's workers do."""
    process = Process()
    try:
        return bool(process.call(work, listen=say))
    except Died as death:
        raise SweepError(f"the model ended its process here ({death})") from None
    finally:
        process.kill()
