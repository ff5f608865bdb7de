# Every target sets up what it needs. ARGS goes to textcat, as in: make run ARGS="--jobs 4"
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
TEXTCAT := $(BIN)/textcat

.PHONY: run quick paper best publish bench test lint smoke oldest corpus clean

run: corpus ## The paper's 600 cells
	$(TEXTCAT) run configs/grid.yaml $(ARGS)

quick: corpus ## A slice of them
	$(TEXTCAT) run configs/quick.yaml $(ARGS)

best: corpus ## The modern baselines
	$(TEXTCAT) run configs/best.yaml $(ARGS)

# REUTERS21578 may name a copy of the original collection, in place of the download.
paper: $(VENV)/installed ## Every table and figure of the paper
	$(if $(REUTERS21578),$(TEXTCAT) data fetch reuters21578 --from "$(REUTERS21578)")
	$(TEXTCAT) run configs/paper.yaml $(ARGS)

publish: paper ## Rewrite results/published
	$(TEXTCAT) report results/paper --publish results/published

bench: corpus $(VENV)/installed-dev ## Speed and memory, beside scikit-learn and fastText
	$(BIN)/python -m pip install --quiet --editable '.[bench]'
	$(TEXTCAT) data fetch movie_reviews
	$(BIN)/python -m benchmarks.models reviews reuters
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.text
	$(BIN)/python -m benchmarks.report
	$(BIN)/python -m benchmarks.serve reuters

test: lint ## ruff, mypy, the direction of imports, and pytest
	$(BIN)/pytest --numprocesses auto

lint: $(VENV)/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

smoke: corpus $(VENV)/installed-dev ## Build the wheel, and try it in a new environment
	$(BIN)/python -m build --outdir dist
	$(BIN)/python .ci/smoke.py dist

oldest: ## The tests, on the lowest versions that pyproject.toml allows
	$(PYTHON) .ci/oldest.py

corpus: $(VENV)/installed
	@$(TEXTCAT) data fetch || { \
	  { command -v micromamba || command -v mamba || command -v conda; } >/dev/null && \
	  $(TEXTCAT) data fetch --via conda; }

$(VENV)/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("textcat needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@

clean: ## Remove the environment and builds, but no results
	rm -rf $(VENV) dist .mypy_cache .pytest_cache .ruff_cache .hypothesis
