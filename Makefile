PYTHON ?= python3
VENV ?= .venv
BENCHMARKS ?= .benchmarks
PEERS ?= $(BENCHMARKS)/peers
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
PATIENCE := "Installing TensorFlow and the rest in $(VENV). The first time, this takes a few minutes."
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

.PHONY: demo test test-all test-install lint docs benchmarks

demo: $(VENV)/.installed
	$(BIN)/dcnlg demo

test: $(VENV)/.installed-dev
	$(PYTEST) -m "not slow or promise"

test-all: $(VENV)/.installed-dev
	$(PYTEST)

test-install:
	PYTHON=$(PYTHON) tests/install.sh

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: $(VENV)/.installed-dev
	$(BIN)/python docs/generate.py

benchmarks: $(VENV)/.installed-dev $(PEERS)/.installed
	$(BIN)/python benchmarks/run.py "$${DCNLG_CORPORA:?should name the folder of corpora}" \
		--out $(BENCHMARKS) --peer $(PEERS)/bin/python $(JOBS)

$(PEERS)/.installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet --requirement $<
	$(PEERS)/bin/python -m pip install --quiet --no-deps opennmt-py==3.5.1
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: setup.py constraints.txt | $(BIN)/python
	@echo $(PATIENCE)
	$(INSTALL) .
	touch $@

$(VENV)/.installed-dev: setup.py constraints.txt | $(BIN)/python
	@echo $(PATIENCE)
	$(INSTALL) ".[dev,notebooks,pretrained]"
	touch $@ $(VENV)/.installed
