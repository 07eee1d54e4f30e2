"""The long run: `python -m tests.faults`. It exits with 1 unless the promise held."""

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from tests.faults import episodes
from tests.faults.installs import Fleet, OneProcess
from tests.faults.launcher import Launcher
from tests.faults.trial import run

KINDS = (OneProcess, Fleet)


def _runs(kind, subscribers, kills, seed):
    """The report of the true run, and one for each sabotage."""
    with Launcher() as launcher:
        start = partial(run, launcher, kind, progress=partial(print, flush=True), seed=seed)
        true = start(episodes.all_for(kind), subscribers=subscribers, kills=kills)
        small = partial(start, episodes.SABOTAGED, subscribers=60, kills=0)
        return true, {part: small(sabotage=part) for part in episodes.SABOTAGES}


def _table(title, columns):
    print(f"\n| {title} | {' | '.join(kind.name for kind in KINDS)} |\n|---|--:|--:|")
    for name in dict.fromkeys(name for column in reversed(columns) for name in column):
        cells = (f"{column[name]:,}" if name in column else "" for column in columns)
        print(f"| {name} | {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument("--subscribers", type=int, default=1000)
    parser.add_argument("--kills", type=int, default=30, help="for each stage of each install")
    parser.add_argument("--seed", type=int, default=1)
    began = time.monotonic()
    with ProcessPoolExecutor(len(KINDS)) as pool:
        results = list(pool.map(partial(_runs, **vars(parser.parse_args())), KINDS))

    _table("Count", [report.counts for report, _ in results])
    caught = [
        {
            f"No {part}: {sign}": sabotaged[part].counts[sign]
            for part, sign in episodes.SABOTAGES.items()
        }
        for _, sabotaged in results
    ]
    _table("Sabotage", caught)
    failures = []
    for kind, (report, _), signs in zip(KINDS, results, caught, strict=True):
        unnoticed = [
            f"the harness missed a sabotage ({name})" for name, n in signs.items() if not n
        ]
        failures += [f"{kind.name}: {line}" for line in report.failures + unnoticed]
        for line in report.skipped:
            print(f"\nNot run on {kind.name}: {line}")
    print(f"\n{time.monotonic() - began:.0f} s.", "\n".join(failures) or "The promise held.")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
