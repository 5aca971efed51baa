PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint install train

demo: .venv/.base
	@$(BIN)/python examples/demo.py build/demo

test: lint
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

install: .venv/.all

train: install
	@test -n "$(DATA)" || { echo "Give the data folder: make train DATA=folder"; exit 2; }
	$(BIN)/blankverse train "$(DATA)/lyrics.jsonl.gz" "$(DATA)/pairs/pairs.jsonl" \
		--background "$(DATA)/verse.jsonl.gz" --typical-words "$(DATA)/typical_words.txt" \
		--artist-share 0.01 --out model_store/english

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable .
	@touch $@

.venv/.all: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable ".[train,benchmark,dev]"
	@touch $@ .venv/.base
