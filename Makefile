PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -p no:cacheprovider
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test test-services test-library test-tools lint install protos vendor train benchmarks
.PHONY: up down check-images check-install

demo: .venv/.base
	@$(BIN)/python examples/demo.py build/demo

# The two halves take about as long, and each has a core.
test: test-tools web/node_modules
	$(MAKE) --jobs 2 --keep-going --output-sync test-services test-library

test-services: lint
	$(PYTEST) tests/services

test-library:
	npm --prefix web test
	$(PYTEST) --ignore tests/services

lint: install web/node_modules
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	npm --prefix web run check

test-tools: install
	deploy/install-servers.sh --with-test-tools

install: .venv/.all

protos: install
	protos/generate.sh .

vendor: web/node_modules
	npm --prefix web run build

up: install
	deploy/install-servers.sh
	$(BIN)/python -m deploy.native up

down:
	$(BIN)/python -m deploy.native down

check-images:
	PYTHON=$(PYTHON) deploy/check-images.sh

check-install: PYTHONS ?= $(PYTHON)
check-install:
	tests/check-install.sh $(PYTHONS)

SONGS = "$(DATA)/lyrics.jsonl.gz" "$(DATA)/pairs/pairs.jsonl" \
	--background "$(DATA)/verse.jsonl.gz" --artist-share 0.01

train: install
	@test -n "$(DATA)" || { echo "Give the data folder: make train DATA=folder"; exit 2; }
	$(BIN)/blankverse train $(SONGS) --typical-words "$(DATA)/typical_words.txt" \
		--out build/lstms --overwrite
	$(BIN)/blankverse chords train "$(DATA)"/chords/*.txt.gz --labels "$(DATA)/chords/emotion.jsonl" \
		--verse "$(DATA)"/poem_sentiment/*.tsv --model build/lstms --out build/chords --overwrite
	$(BIN)/blankverse train $(SONGS) --from build/chords --epochs 0 \
		--transformer distilbert/distilroberta-base --teacher FacebookAI/roberta-large \
		--transformer-epochs 2.5 --out model_store/english --overwrite

benchmarks: test-tools
	@test -n "$(DATA)" || { echo "Give the data folder: make benchmarks DATA=folder"; exit 2; }
	benchmarks/run-all.sh "$(DATA)"

web/node_modules: web/package-lock.json
	npm --prefix web ci --no-audit --no-fund
	@touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable .
	@touch $@

.venv/.all: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable ".[stack,train,benchmark,dev]"
	@touch $@ .venv/.base
