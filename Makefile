PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-all lint

demo: .venv/installed
	$(BIN)/python -m ssd7_ffam_tf.demo

test: .venv/installed
	$(BIN)/python -m pytest -m "not full" $(PYTEST_FLAGS)

# Needs the system packages that .ci/run installs.
test-all: .venv/installed
	for script in tests/devices/setup_*.sh; do PATH="$(CURDIR)/$(BIN):$$PATH" bash $$script || exit; done
	$(BIN)/python -m pytest $(PYTEST_FLAGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/installed: setup.py
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[train,dev]"
	touch $@
