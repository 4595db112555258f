# make run [FILES="a.csv b.xlsx"] [PORT=8080] [ONCE=1]   start Airflow and build a lexicon
# make test | test-quick | test-cluster | lint | lock

PYTHON ?= python3
PORT ?= 8080
BIN := .venv/bin
TWO_WORKERS := --numprocesses 2 --dist loadgroup
INSTALLED := .venv/installed

.PHONY: run test test-quick test-cluster lint lock install

run: $(INSTALLED)
	@$(BIN)/emolex up --or-sample --port $(PORT) $(if $(ONCE),--once) $(FILES)

test: $(INSTALLED)
	$(BIN)/python -m pytest $(TWO_WORKERS)

test-quick: $(INSTALLED)
	$(BIN)/python -m pytest $(TWO_WORKERS) -m "not (slow or scheduler or cluster)"

test-cluster: $(INSTALLED)
	$(BIN)/python -m pytest -m cluster

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml $(addprefix --extra ,celery dev mysql postgres s3) --universal --python-version 3.11 \
		--custom-compile-command "make lock" --no-annotate --quiet --output-file requirements.txt

install: $(INSTALLED)

# Bytecode is compiled now because every task is a new process, which would otherwise pay for it.
$(INSTALLED): requirements.txt pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --requirement requirements.txt --editable .
	@touch $@

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "emolex needs Python 3.11 to 3.14: make PYTHON=python3.11")'
	@echo "Installing into .venv; the first time takes a minute or two."
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
