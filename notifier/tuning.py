"""Interpreter settings for a process that is ours: a command, a service or a worker."""

import ctypes
import gc
import os
import sys


def tune() -> None:
    """Call before NumPy is imported."""
    # Topics are small problems, on which the numeric libraries' threads only lose time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Sending keeps large caches without cycles, which the collector would walk again and again.
    gc.set_threshold(50_000, 20, 20)


def give_back_memory() -> None:
    """After heavy work. glibc keeps freed memory for itself unless it is asked."""
    gc.collect()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
