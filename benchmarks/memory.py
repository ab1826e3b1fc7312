"""Peak memory against the number of trials."""

from benchmarks.measure import CASES, command, table


def main() -> None:
    cell = CASES / "ability_scores.yaml", "--set", "style=4d6_drop_lowest"
    runs = {trials: command(*cell, "--trials", str(trials)) for trials in (10**6, 10**9)}
    rows = [[f"{trials:,}", f"{s:.1f}", f"{mb:.0f}"] for trials, (s, mb) in runs.items()]
    table(["trials", "whole process, s", "peak MB"], rows)
    print(f"ratio of the peaks: {runs[10**9][1] / runs[10**6][1]:.2f}")
