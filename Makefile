# make book [MANIFEST=…] [PROFILE=quick|standard|paper] [OPTIONS="--strict …"]
PYTHON ?= python3
PROFILE ?= standard
BIN := .venv/bin
READY := .venv/.installed

.PHONY: book test lint lab models bench setup lock clean

book: $(READY)
	$(BIN)/pathbook book $(if $(MANIFEST),"$(MANIFEST)") --profile $(PROFILE) $(OPTIONS)

test: $(READY)
	$(BIN)/pytest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lab: $(READY)
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/jupyter lab notebooks $(OPTIONS)

# Trains the shipped plaque detector again, with the experiments of its model card.
models: $(READY)
	$(BIN)/pathbook run data/manifest.yaml --only amyloid_model --set amyloid_model.training=scratch --strict $(OPTIONS)
	cp $(addprefix book/_build/results/wong/amyloid_model/,amyloid.safetensors amyloid_held_out.csv) data/models/

# The peers install into benchmarks/.peers, or the folder that PATHBOOK_PEERS names.
bench: $(READY)
	$(BIN)/python benchmarks/steps.py
	$(BIN)/python benchmarks/scale.py

setup: $(READY)

$(READY): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "pathbook needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-deps --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

# Needs uv. Run it after changing the dependencies in pyproject.toml.
lock:
	uv pip compile --quiet pyproject.toml --all-extras --constraint constraints.txt --universal \
		--python-version 3.11 --no-header --no-annotate --output-file requirements.lock

clean:
	rm -rf book/_build
