"""Games with secrets, as whole commands, beside OpenSpiel's CFR+."""

import time

from benchmarks.measure import ROOT, command, table

GAMES = ROOT / "tests" / "engines" / "play" / "secrets" / "games"
CHECKED_EVERY = 25  # rounds


def by_open_spiel(exploitability: float = 1e-3) -> float:
    """The seconds that its rounds take on Leduc poker, leaving out the checks."""
    import pyspiel

    game = pyspiel.load_game("leduc_poker")
    solver, seconds = pyspiel.CFRPlusSolver(game), 0.0
    while not seconds or pyspiel.exploitability(game, solver.average_policy()) > exploitability:
        began = time.perf_counter()
        for _ in range(CHECKED_EVERY):
            solver.evaluate_and_update_policy()
        seconds += time.perf_counter() - began
    return seconds


def main() -> None:
    try:
        rival = by_open_spiel()
    except ImportError:
        print("OpenSpiel is not installed.\n")
        return
    command(GAMES / "kuhn.yaml")  # so that the solver itself is compiled
    games = {
        "Leduc poker": ["leduc.yaml"],
        "Goofspiel, 5 cards": ["goofspiel.yaml", "--set", "cards=5", "--set", "start=1"],
        "liar's dice, 1 die each": ["liars_dice.yaml"],
    }
    rows = []
    for name, (file, *flags) in games.items():
        seconds, peak = command(GAMES / file, "--jobs", "1", *flags)
        rows.append([name, f"{seconds:.1f}", f"{peak:,.0f}", f"{seconds / rival:.2f}"])
    table(["game", "sweep, s", "MB", "times the CFR+"], rows)
    print(f"OpenSpiel's CFR+ takes {rival:.1f} s to bring Leduc poker to 1e-3.\n")
