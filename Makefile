PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

# A strict editable install links files one by one, so it is redone when files come or go.
FILES := $(shell find optimizers studies service -type f -not -name '*.pyc' | sort | cksum | cut -d' ' -f1)
LINKED := $(VENV)/.linked-$(FILES)

.PHONY: serve install test lint bench clean

serve: install
	$(BIN)/halfstep serve $(ARGS)

install: $(LINKED)

test: $(VENV)/.extra-test
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --dist worksteal $(ARGS)

lint: $(VENV)/.extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.extra-bench
	$(BIN)/python benchmarks/speed.py $(ARGS)

clean:
	rm -rf $(VENV) build *.egg-info

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "halfstep needs Python 3.11 or later: try make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(LINKED): pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing halfstep into $(VENV)"
	$(PIP) -e . --config-settings editable_mode=strict
	@rm -f $(VENV)/.linked-* && touch $@

$(VENV)/.extra-%: $(LINKED)
	$(PIP) -e '.[$*]' --config-settings editable_mode=strict
	@touch $@
