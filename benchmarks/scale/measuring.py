"""Timing real processes, and printing each figure against its target."""

import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from tests.processes import NOTIFIER, environment

missed = []


def report(work, figures, value, *, at_least=None, at_most=None, unit="x"):
    met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
    bound = f">= {at_least:g}" if at_least else f"<= {at_most:g}" if at_most else ""
    verdict = f"{bound}{unit} {'met' if met else 'MISSED'}" if bound else ""
    print(f"{work:<46}{value:>9,.2f}{unit:<4}{verdict:<18}{figures}", flush=True)
    if not met:
        missed.append(work)


def memory(pid, field):
    """Megabytes: VmRSS now, or VmHWM at the peak. Linux only."""
    found = re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def timed_command(*args, env):
    """Seconds from start to exit, and the peak memory in megabytes."""
    start, peak = time.perf_counter(), 0
    command = [*NOTIFIER, *map(str, args)]
    with subprocess.Popen(command, env=environment(env), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            # The kernel's own figure for a child would start at this process's size.
            with suppress(OSError):
                peak = max(peak, memory(process.pid, "VmHWM"))
            time.sleep(0.05)
    assert process.returncode == 0, args
    return time.perf_counter() - start, peak


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result
