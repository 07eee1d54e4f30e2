"""python -m benchmarks.scale [PART...] [--topics N] [--subscribers N] [--keep FOLDER]"""

import argparse
import os
import sys
import tempfile
from pathlib import Path


def main():
    for name in [name for name in os.environ if name.startswith("NOTIFIER_")]:
        del os.environ[name]
    for service in ("OAI", "RSS", "API", "HTML"):
        os.environ[f"NOTIFIER_ARXIV_{service}_URL"] = "http://127.0.0.1:9/"
    os.environ |= {"NOTIFIER_ARXIV_DELAY": "0", "OPENBLAS_NUM_THREADS": "1"}

    from benchmarks.scale import celery_fleet, matching, measuring, sending, workload

    parts = {
        part.__name__: part
        for part in (
            *(matching.importing, matching.new_day, matching.free_text, matching.growth),
            *(sending.one_process, sending.slow_provider, sending.slash_command),
            *(celery_fleet.fleet, matching.idling),
        )
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--topics", type=int, default=10_000)
    parser.add_argument("--subscribers", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="keep prepared stores here, for the same day")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    if not workload.PAPERS.exists():
        parser.error(f"{workload.PAPERS} is missing")

    with tempfile.TemporaryDirectory(prefix="notifier-bench-") as scratch:
        folder = (args.keep or Path(scratch)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        os.chdir(folder)  # away from any .env or follows.toml
        load = workload.Workload(folder, args.topics, args.subscribers)
        for name in args.parts or parts:
            parts[name](load)
    return bool(measuring.missed)


if __name__ == "__main__":
    sys.exit(main())
