"""The versions that a config has been through under `watch`. They outlast a restart."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from sweep import disk
from sweep.errors import SweepError, UsageError, printable
from sweep.runner.store.lock import Claimed, claim
from sweep.table.history import RESULTS
from sweep.table.read import open_table
from sweep.table.write import disk_errors, same_rows
from sweep.views.diff.answers import answer_of
from sweep.views.diff.edits import edits, listed
from sweep.views.digits import estimate, figure, label
from sweep.views.results import Results

# Older versions leave the list. Their tables are still in history/.
MAX_VERSIONS, MAX_BYTES = 50, 1 << 30
MAX_FIGURES, MAX_EDITS = 4, 4
# Two tables that differ only in these are one version, as when an editor saves twice.
_INCIDENTAL = dict.fromkeys(["created", "config_file", "git_commit", "git_dirty"])


class Version(BaseModel):
    """`edits` lead to it from the one before. `tried` has the values that were set on the page."""

    number: int
    made: datetime
    is_own: bool  # the watch ran it
    tried: dict[str, str]
    edits: list[str]
    answer: str
    verdict: str
    figures: dict[str, str]


class Notes(BaseModel):
    """With the `port` and the `key`, a page that was left open finds the next watch."""

    port: int = Field(default=0, ge=0, le=65535)
    key: str = Field(default_factory=secrets.token_urlsafe, min_length=32)
    versions: list[Version] = []


class WatchSitting:
    """Its folder has a copy of each version's table, so other threads may read them at any time."""

    def __init__(self, folder: Path) -> None:
        self.rough, self._index = folder / "rough.parquet", folder / "sitting.json"
        self.notes = Notes()
        with suppress(OSError, ValidationError):
            self.notes = Notes.model_validate_json(self._index.read_bytes())
        self.notes.versions = [one for one in self.versions if self._is_sound(one.number)]

    @classmethod
    @contextmanager
    def of(cls, config: Path, out: Path | None) -> Iterator["WatchSitting"]:
        """It is kept among the checkpoints of the config's table."""
        tag = hashlib.sha256(os.fsencode(f"{config.resolve()}\0{out and out.name}")).hexdigest()
        name = f"{config.stem[:40]}.watch-{tag[:12]}"
        with ExitStack() as held:
            try:
                folder = held.enter_context(claim((out.parent if out else RESULTS) / name))
            except Claimed:
                fix = "use its page, end it, or choose another `--out`"
                raise UsageError(printable(f"another `sweep watch` has {config}; {fix}")) from None
            yield cls(folder)

    @property
    def versions(self) -> list[Version]:
        return self.notes.versions

    @property
    def latest(self) -> int:
        """Its number, or 0 if there is no version yet."""
        return self.versions[-1].number if self.versions else 0

    def before(self, number: int) -> int:
        return max((one.number for one in self.versions if one.number < number), default=0)

    def tried(self, number: int) -> dict[str, str]:
        return next((one.tried for one in self.versions if one.number == number), {})

    def table(self, number: int) -> Path:
        return self._index.with_name(f"{number}.parquet")

    def add(self, table: Path, tried: Mapping[str, str] | None) -> bool:
        """Gives whether the table is a new version. `tried` is None if another run made it."""
        number = self.latest + 1
        # A designer may well clear out results/ in the middle of a sitting.
        self.notes.versions = [one for one in self.versions if self.table(one.number).exists()]
        with disk_errors(self._index):
            made = datetime.fromtimestamp(table.stat().st_mtime)
            self._index.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(table, self.table(number))
        with Results.open(self.table(number)) as new:
            lines = self._edits_to(new)
            if lines is not None:
                facts = {"is_own": tried is not None, "tried": tried or {}, **_headline(new)}
                version = Version.model_validate(dict(facts, number=number, made=made, edits=lines))
                self.notes.versions = [*self.versions, version]
        self.save()
        return lines is not None

    def save(self) -> None:
        with disk_errors(self._index):
            sizes = [self.table(one.number).stat().st_size for one in self.versions[::-1]]
            room = min(MAX_VERSIONS, max(2, int(np.searchsorted(np.cumsum(sizes), MAX_BYTES))))
            self.notes.versions = self.versions[-room:]
            draft = self._index.with_suffix(".draft")
            draft.touch(0o600)  # the key is for this user alone
            draft.write_text(self.notes.model_dump_json(), encoding="utf-8")
            disk.replace(draft, self._index)
        kept = {self.table(one.number) for one in self.versions}
        for stale in set(self._index.parent.glob("*.parquet")) - kept:
            with suppress(OSError):
                stale.unlink()

    def _edits_to(self, new: Results) -> list[str] | None:
        """From the latest version, or None if this is that one."""
        if not self.versions:
            return []
        with Results.open(self.table(self.latest)) as old:
            was, now = ({**(one.metadata or {}), **_INCIDENTAL} for one in (old, new))
            if was == now and same_rows(old.source, new.source):
                return None
            return listed(edits(old, new), MAX_EDITS) or ["No rule, sheet or setting was edited."]

    def _is_sound(self, number: int) -> bool:
        with suppress(SweepError), open_table(self.table(number)):
            return True
        return False


def _headline(results: Results) -> dict[str, object]:
    """The answer, and the span of the first few figures: the leader's, or else all cells'."""
    answer, figures = answer_of(results), {}
    if answer and answer.has_leader:
        bands = answer.ranking.leading_bands(answer.shown_cases)
        columns = {band.want.column: (band.value, band.low, band.high) for band in bands}
    else:
        columns = {name: results.estimates(name) for name in results.headlines[:MAX_FIGURES]}
    for name, (values, low, high) in list(columns.items())[:MAX_FIGURES]:
        ends = dict.fromkeys(figure(end.reduce(values)) for end in (np.fmin, np.fmax))
        single = len(values) == 1
        figures[label(name)] = estimate(*values, *low, *high) if single else " to ".join(ends)
    words = (answer.headline, answer.verdict) if answer else ("", "")
    return {"answer": words[0], "verdict": words[1], "figures": figures}
