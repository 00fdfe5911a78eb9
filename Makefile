# Each target does its own set-up in .venv. Needs Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow lint clean

demo: .venv/installed-core
	$(BIN)/fcesqp demo

test: .venv/installed-test
	$(BIN)/pytest -q -n auto --maxprocesses 4 -m "not slow"

test-slow: .venv/installed-test
	$(BIN)/pytest -q -n auto --maxprocesses 4 -m slow

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

clean:
	rm -rf .venv .conda build dist

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "fcesqp needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed-%: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/pip install --quiet --editable ".$(if $(filter core,$*),,[$*])"
	@touch $@
