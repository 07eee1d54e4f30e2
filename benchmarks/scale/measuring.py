"""Timing real processes, and printing each figure against its target."""

import re
import time
from contextlib import suppress
from pathlib import Path

from tests.processes import NOTIFIER, Process

missed = []


def report(work, figures, value, *, at_least=None, at_most=None, aim=None, unit="x"):
    """A missed bound fails the run. The aim lies beyond it, and is only shown."""
    sign, bound = (-1, at_most) if at_most else (1, at_least)

    def verdict(label, goal):
        return f"{label} {goal:,g} {'met' if sign * value >= sign * goal else 'MISSED'}"

    needed = verdict("<=" if at_most else ">=", bound) if bound else ""
    hoped = verdict("aim", aim).lower() if aim else ""
    print(f"{work:<52}{value:>9,.2f}{unit:<4}{needed:<16}{hoped:<18}{figures}", flush=True)
    if bound and sign * value < sign * bound:
        missed.append(work)


def middle_round(measure):
    """Of three rounds of (ratio, figures), the median. A shared machine's speed comes and goes."""
    rounds = sorted(measure() for _ in range(3))
    ratio, figures = rounds[1]
    return f"{figures}; rounds from {rounds[0][0]:,.1f} to {rounds[2][0]:,.1f}", ratio


def memory(pid, field):
    """Megabytes: VmRSS now, or VmHWM at the peak. Linux only."""
    found = re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def timed_command(*args, env):
    """Seconds from start to exit, and the peak memory in megabytes."""
    start, peak = time.perf_counter(), 0
    command = [*NOTIFIER, *map(str, args)]
    with Process(*command, env=env) as running:
        process = running.popen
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
