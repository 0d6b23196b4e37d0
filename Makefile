PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
BUILT_FROM := pyproject.toml Cargo.toml $(shell find rust -name '*.rs' -o -name Cargo.toml)
LOWEST := $(VENV)/lowest
UV := UV_SYSTEM_CERTS=1 $(BIN)/python -m uv
PARALLEL ?= -n auto --maxprocesses 8 --dist worksteal

.PHONY: demo test test-lowest lint setup

demo: $(VENV)/installed
	$(BIN)/satisfice plan --domain examples/history/orders.yaml --html runs/demo.html

test: setup
	cargo test --quiet
	$(BIN)/python -m pytest $(PARALLEL)

# The floors are pinned first, so that the test tools are current and cannot raise them.
test-lowest: setup
	$(UV) venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(UV) pip compile --quiet --python $(LOWEST) --resolution lowest-direct pyproject.toml \
		--extra dask --extra mcp --extra sql --output-file $(LOWEST)/lowest.txt
	$(UV) pip install --quiet --python $(LOWEST) --constraints $(LOWEST)/lowest.txt --editable ".[dev]"
	$(LOWEST)/$(notdir $(BIN))/python -m pytest $(PARALLEL)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cargo fmt --all --check
	PYO3_PYTHON=$(abspath $(BIN))/python cargo clippy --workspace --all-targets -- -D warnings
	git ls-files -z | xargs -0 $(BIN)/detect-secrets-hook --no-verify $(GUESSING)

setup: $(VENV)/installed-dev

# These detectors guess from a name or from randomness, and so flag every test's made-up password.
GUESSING := $(addprefix --disable-plugin ,KeywordDetector BasicAuthDetector \
	HexHighEntropyString Base64HighEntropyString)

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: $(BUILT_FROM) | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/installed-dev: $(BUILT_FROM) | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch $@ $(VENV)/installed
