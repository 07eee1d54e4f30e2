PYTHON ?= python3
BIN := .venv/bin
PINNED := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c requirements.lock

unexport PYTHONDONTWRITEBYTECODE  # the tests start hundreds of processes

.PHONY: demo install test lint bench faults lock

demo: install  ## a digest of arXiv's latest papers
	@$(BIN)/notifier demo

install: .venv/installed  ## the notifier command, in .venv/bin

test: .venv/installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev  ## needs the corpus in ../shared; runs all, and fails if a target is missed
	@status=0; for name in quality ask pages scale; do \
		$(BIN)/python -m benchmarks.$$name || status=1; echo; \
	done; exit $$status

faults: .venv/installed-dev  ## the long run of the fault harness
	$(BIN)/python -m tests.faults

lock: .venv/installed-dev  ## pin what is installed now
	$(BIN)/python -m pip freeze --exclude-editable > requirements.lock

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Name one, like: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/python
	@echo "Installing into .venv"
	@$(PINNED) -e .
	@touch $@

.venv/installed-dev: pyproject.toml requirements.lock | $(BIN)/python
	@echo "Installing into .venv, with the tools for tests"
	@$(PINNED) -e '.[dev]'
	@touch $@ .venv/installed
