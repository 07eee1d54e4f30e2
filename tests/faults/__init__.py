"""The fault harness. docs/promise.md describes it; `python -m tests.faults` is the long run."""
