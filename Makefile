PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test parity lint

demo: .venv/.installed
	$(BIN)/reelscore demo

test: .venv/.installed-dev
	$(BIN)/pytest

# Slow comparisons with the reference's numbers. Run them when you touch a network.
parity: .venv/.installed-dev
	$(BIN)/pytest -m parity

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.installed
