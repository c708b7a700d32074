PYTHON ?= python3
# The benchmarks' peers stay out of the tests' environment: with bqplot-gl installed, bqplot's brush sends nothing.
VENV := $(if $(filter bench,$(MAKECMDGOALS)),.venv/bench,.venv)
BIN := $(VENV)/bin
BENCHMARKS ?= $(filter-out digits measure networks planted public_data screen scatters,$(basename $(notdir $(wildcard benchmarks/*.py))))

# What runs on the oldest libraries that pyproject.toml allows, with no TensorFlow or PyTorch.
LOWEST := .venv/lowest
LOWEST_TESTS := tests/widget tests/analysis tests/export/test_run_file.py tests/browser/test_lowest.py \
	tests/export/test_snapshot.py::test_the_background_is_the_prediction \
	--ignore tests/analysis/test_real_data.py --ignore tests/widget/test_state_machine.py

# Examples and benchmarks leave nothing in the user's own journal.
site bench pictures notebooks: export FEATVIZ_JOURNAL = off

.PHONY: demo test suite site lowest lint bundle format bench pictures notebooks browser

demo: $(VENV)/demo.stamp
	$(BIN)/jupyter lab notebooks/tour.ipynb $(if $(filter 0,$(shell id -u)),--allow-root) $(LAB_FLAGS)

# These run side by side, and threads that wait for a core only spin.
suite lowest site: export OMP_NUM_THREADS = 1

test: suite lint lowest site
	npm test
	npm run fresh

# In the order of their paths, so that the slow browser tests are not left to one worker at the end.
suite: browser node_modules/.package-lock.json
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

site: $(VENV)/dev.stamp
	$(BIN)/mkdocs build

lowest: browser $(LOWEST)/stamp
	$(LOWEST)/bin/pytest -W ignore::DeprecationWarning $(LOWEST_TESTS)

lint: $(VENV)/dev.stamp node_modules/.package-lock.json
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/python js/generate_protocol.py | diff js/protocol.ts -
	npm run lint
	npm run types

format: $(VENV)/dev.stamp node_modules/.package-lock.json
	$(BIN)/ruff format
	$(BIN)/ruff check --fix
	npm run format

bundle: $(VENV)/dev.stamp node_modules/.package-lock.json
	$(BIN)/python js/generate_protocol.py > js/protocol.ts
	npm run build

bench: browser $(VENV)/bench.stamp
	@status=0; for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || status=1; done; exit $$status

pictures: browser
	$(BIN)/python -m docs.pictures

notebooks: $(VENV)/dev.stamp
	$(BIN)/python -m docs.notebooks

browser: $(VENV)/dev.stamp
	@command -v chromium || command -v chromium-browser || $(BIN)/playwright install chromium

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/demo.stamp: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[demo]"
	touch $@

# For these large environments, uv takes a fifth of pip's time.
$(VENV)/%.stamp: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python $(addprefix --find-links=,$(PIP_FIND_LINKS)) --editable ".[$*]"
	touch $@

# ipywidgets 7 does not say that it needs the first series of its JupyterLab extension.
$(LOWEST)/stamp: pyproject.toml | $(VENV)/dev.stamp
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct --no-deps pyproject.toml -o $(LOWEST)/floors.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST) --constraints $(LOWEST)/floors.txt --editable . \
		jupyterlab "jupyterlab-widgets<2" hypothesis playwright polars pytest
	touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci
