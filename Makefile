PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: setup run lab test lint publish pins

setup: $(READY)

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "the pins need Python 3.11 to 3.14: try make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv
	@# uv is ten times faster, but does not read pip's settings, which some networks need.
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -c constraints.txt -e '.[dev]' \
		|| $(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@

run: setup
	$(BIN)/combatlab run --published

# It serves the whole checkout, since the notebooks link to the source and the manual.
lab: setup
	$(BIN)/jupyter lab --allow-root --ServerApp.root_dir=. --LabApp.default_url=/lab/tree/notebooks/00_tour.ipynb

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

test: lint
	$(BIN)/pytest -q -n 2 --dist loadscope --nbval --nbval-current-env tests notebooks

# Regenerate the committed notebooks and figures: all of them, or those of NAME=<notebook or paper>.
publish: setup
	$(BIN)/combatlab publish $(NAME)

pins: setup
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		pyproject.toml -o constraints.txt
