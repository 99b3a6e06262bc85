PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/.installed
	$(BIN)/skeljax demo

test: lint
	$(BIN)/pytest --numprocesses=2 --dist=loadgroup

lint: .venv/.installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

.venv/.installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.txt --editable .
	touch $@

.venv/.installed-for-tests: .venv/.installed requirements-dev.txt
	$(BIN)/pip install --quiet --constraint requirements.txt --constraint requirements-dev.txt --editable ".[test,onnx,video,formats]"
	touch $@
