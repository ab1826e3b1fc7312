"""Checkpoints for a search, which learns its cells a batch at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from sweep.config.config import Config
from sweep.model.fingerprints import Fingerprints
from sweep.runner.store.checkpoints import Checkpoints
from sweep.runner.store.entries import unpacked
from sweep.runner.store.fingerprint import identities
from sweep.runner.store.journal import Journal
from sweep.table.write import disk_errors


class BatchCheckpoints(Checkpoints):
    """The same files as a plain run's, so that each reuses the other's work.

    It lists once which entries hold each cell, and for a batch it reads only those.
    """

    def __init__(
        self,
        folder: Path,
        config: Config,
        fresh: bool,
        note: Callable[[str], None],
        counts: Sequence[int],
        read: Fingerprints | None = None,
    ) -> None:
        """`counts` are the numbers of trials that its batches may have."""
        self._counts = counts
        self._places: list[tuple[Journal, int]] = []
        self._holding: defaultdict[int, list[int]] = defaultdict(list)  # by half of an identity
        self._listed_bytes, self._wanted = 0, list[int]()
        self._used: set[Path] = set()
        super().__init__(folder, config, fresh, note, read)

    def turn_to(self, config: Config) -> None:
        """Serve this config's cells and trials from now on."""
        with disk_errors(self._folder):
            own = self._journal(self._any_trials, self._run, ".tallies")
            if own.path.exists():
                for offset, entry in own.entries(self._listed_bytes):
                    self._list(own, offset, entry)
                self._listed_bytes = own.path.stat().st_size
            self._serve(config)
            names = identities(config)[:, 0].tolist()
            self._wanted = sorted({at for name in names for at in self._holding.get(name, ())})
            self._used |= self._index_rows()
            self._index_tallies(".part")
            self._index_tallies(".tallies")

    def finish(self) -> None:
        with disk_errors(self._folder):
            self._prune(self._used | set(self._folder.glob(f"*-{self._run}.rows")))
        super().finish()

    def _find_earlier(self) -> None:
        labels = [*(f"{self._fingerprint}-{count}" for count in self._counts), self._any_trials]
        for suffix in (".rows", ".part", ".tallies"):
            for journal, offset, entry in self._read(labels, suffix):
                self._list(journal, offset, entry)

    def _list(self, journal: Journal, offset: int, entry: bytes | None) -> None:
        if entry:
            for name in unpacked(entry)[0][:, 0].tolist():
                self._holding[name].append(len(self._places))
            self._places.append((journal, offset))

    def _entries(self, suffix: str) -> Iterator[tuple[Journal, int, bytes]]:
        labels = self._these_trials, self._any_trials
        for journal, offset in map(self._places.__getitem__, self._wanted):
            suits = journal.path.suffix == suffix and journal.label in labels
            if suits and (entry := next(journal.entries(offset), (0, None))[1]):
                yield journal, offset, entry
