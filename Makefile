PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PIP ?= $(BIN)/pip

.PHONY: demo test lint airflow lock

demo: $(VENV)/.pipeline
	$(BIN)/secalign demo

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

airflow: $(VENV)/.airflow
	exec $(BIN)/python scripts/local_airflow.py $(ARGS)

# Records the versions in the environment, once the tests pass with them.
lock: test
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"secalign needs Python 3.11 or newer: run make with PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

# One stamp for each extra that has been installed.
$(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing secalign[$*] into $(VENV); the first time takes a few minutes."
	$(PIP) install --quiet --constraint constraints.txt --editable '.[$*]'
	@touch $@
