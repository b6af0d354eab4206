BIN := .venv/bin
LAYERS := deployments flows forecasting tasks
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -c constraints.txt

.PHONY: install demo test test-ci test-slow benchmark lint manual pin

install: .venv/installed
	$(BIN)/python -m rollcast.deployments.compiling

demo: install
	$(BIN)/rollcast run examples/rollcast.toml --workspace forecasts

test: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

test-ci: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist loadfile -m "slow and ci" --durations 20

test-slow: .venv/installed-dev
	$(BIN)/pytest -m slow

benchmark: .venv/installed-dev benchmarks/.peers/installed
	$(BIN)/python -m benchmarks.accuracy
	$(BIN)/python -m benchmarks.disturbed
	$(BIN)/python -m benchmarks.business
	$(BIN)/python -m benchmarks.one_series
	$(BIN)/python -m benchmarks.start_up

lint: .venv/installed-dev .namespace
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	cd .namespace && ../$(BIN)/mypy --config-file ../pyproject.toml -p rollcast
	cd .namespace && ../$(BIN)/lint-imports --config ../pyproject.toml --no-cache
	$(BIN)/mkdocs build --strict

manual: .venv/installed-dev
	$(BIN)/python -m docs.settings_tables
	$(BIN)/mkdocs build --strict

pin: $(BIN)/uv
	$(BIN)/uv pip compile --quiet pyproject.toml --extra dev --no-header --no-annotate -o constraints.txt

$(BIN)/uv:
	python3 -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) -e ".[dev]"
	touch $@ .venv/installed

# The peers pin older pandas and NumPy than Rollcast needs.
benchmarks/.peers/installed: benchmarks/peers.txt | $(BIN)/uv
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(@D)
	$(BIN)/uv pip install --quiet --python $(@D)/bin/python -r $<
	touch $@

# mypy and import-linter do not follow the package mapping in pyproject.toml.
.namespace:
	mkdir -p $@/rollcast
	for layer in $(LAYERS); do ln -s ../../$$layer $@/rollcast/$$layer; done
