PYTHON ?= python3
BIN := .venv/bin
BENCHMARKS ?= $(filter-out measure networks screen scatters,$(basename $(notdir $(wildcard benchmarks/*.py))))

.PHONY: demo test lint bundle format bench pictures notebooks browser

demo: .venv/demo.stamp
	$(BIN)/jupyter lab notebooks/tour.ipynb $(if $(filter 0,$(shell id -u)),--allow-root) $(LAB_FLAGS)

test: lint browser
	npm test
	npm run fresh
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/dev.stamp node_modules/.package-lock.json
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	npm run lint
	npm run types

format: .venv/dev.stamp node_modules/.package-lock.json
	$(BIN)/ruff format
	$(BIN)/ruff check --fix
	npm run format

bundle: node_modules/.package-lock.json
	npm run build

bench: browser .venv/bench.stamp
	@status=0; for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || status=1; done; exit $$status

pictures: browser
	$(BIN)/python -m docs.pictures

notebooks: .venv/dev.stamp
	$(BIN)/python -m docs.notebooks

browser: .venv/dev.stamp
	@command -v chromium || command -v chromium-browser || $(BIN)/playwright install chromium

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/%.stamp: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci
