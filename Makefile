# Each target sets up what it needs. The machine provides Python 3.11 or later, git, and Node 20 or later.

PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$name -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$name && break; done)
BIN := .venv/bin
# One more than there are cores, since a test often waits for the registry or the disk.
JOBS ?= $(shell $(PYTHON) -c 'import os; print(min(os.cpu_count() + 1, 4))')
PYTEST = $(BIN)/pytest -n $(JOBS) --dist worksteal
# `make test COVERAGE=` does without. Before Python 3.12, measuring slows the tests that only compute.
COVERAGE ?= --cov --cov-report=

.PHONY: demo test test-slow test-extra pairs lint format benchmark bytecode

demo: .venv/.installed
	$(BIN)/stepstone demo

test: bytecode
	$(PYTEST) $(COVERAGE) $(ARGS)
	$(if $(COVERAGE),@echo "Coverage: $$($(BIN)/coverage report --format=total)% of the Python lines without child processes. \
	For each file: $(BIN)/coverage report")

test-slow: bytecode
	$(PYTEST) -m 'slow and not extra' $(ARGS)

test-extra: bytecode
	$(PYTEST) -m 'slow and extra' $(ARGS)

# Writes the later side of each pair in tests/fixtures/pairs and tests/fixtures/rewrites again.
pairs: bytecode
	$(BIN)/python -m tests.worker.pairs
	$(BIN)/python -m tests.modern.harness

lint: .venv/.installed-dev node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports
	node node_modules/typescript/bin/tsc --strict
	node node_modules/typescript/bin/tsc --strict -p orchestrator/reports/page

benchmark: .venv/.installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

format: .venv/.installed-dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

# The tests start hundreds of processes, and under PYTHONDONTWRITEBYTECODE each would compile the source again.
bytecode: .venv/.installed-dev
	$(BIN)/python -m compileall -q arms oracles orchestrator

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Python 3.11 or later is needed. Name one with: make PYTHON=/path/to/python"; exit 2; }
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@ .venv/.installed

# Our TypeScript is checked against the very toolchain that runs it.
node_modules: | .venv/.installed-dev
	toolchain=$$($(BIN)/python -c 'from oracles.node import toolchain; print(toolchain())') \
		&& ln -sfn "$$toolchain/node_modules" $@
