PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt
# pip would compile on one core, and include the packages' own tests. Like pip, this passes over what fails.
COMPILE := $(BIN)/python -W ignore -m compileall -qq -j 0 -x '/tests/' evenhand .venv/lib || true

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

# DATA, which is optional, is a folder laid out as docs/performance.md describes.
bench: .venv/.dev
	$(BIN)/python -m benchmarks.commands $(DATA)

# Pin what .venv holds now.
pin:
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.local: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[local]"
	$(COMPILE)
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[all,dev]"
	$(COMPILE)
	touch $@ .venv/.local
