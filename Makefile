PYTHON ?= python3
BIN := .venv/bin
# Compiling every installed module takes minutes, and few of them are ever imported.
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt

.PHONY: demo test lint bench pin

demo: .venv/.local
	$(BIN)/evenhand demo

test: .venv/.dev
	$(BIN)/pytest -n 2 --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# DATA is a folder laid out as docs/performance.md describes.
bench: .venv/.dev
	$(BIN)/python -m benchmarks.commands $(DATA)

# Pin what .venv holds now.
pin:
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.local: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[local]"
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[all,dev]"
	touch $@ .venv/.local
