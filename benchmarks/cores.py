"""Two cores against one."""

from benchmarks.measure import CASES, race, run, table

SWEEPS = {
    "one cell of 40 million trials": (
        CASES / "chutes_and_ladders.yaml",
        {"trials": 40_000_000, "set": {"spinner": 6, "finish": "exact"}},
    ),
    "197 cells of 500,000": (CASES / "peoples_republic.yaml", {"trials": 500_000}),
}


def row(name: str) -> list[str]:
    config, options = SWEEPS[name]
    one, two = race(lambda: run(config, 1, **options), lambda: run(config, 2, **options))
    return [name, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}"]


def main() -> None:
    table(["sweep", "one core, s", "two cores, s", "ratio"], map(row, SWEEPS))
