PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv/lowest
READY := .venv/ready
# Many tests wait for a browser or a server, so more workers than cores pay.
PARALLEL := -n 4 --dist worksteal

.PHONY: setup browser demo test test-quick test-tools test-lowest lint model reference constraints

setup: $(READY)

$(READY): pyproject.toml constraints.txt
	test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/python -m pip install --quiet uv; }
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -c constraints.txt -e ".[all,dev]"
	.ci/install openmp
	touch $@

browser: setup
	.ci/install browser

demo: setup
	$(BIN)/python examples/demo.py

test: test-tools
	$(BIN)/pytest $(PARALLEL) $(ARGS)

# Needs no browser, npm, Dask or server, and takes about a minute.
test-quick: setup
	$(BIN)/pytest -n 2 --dist worksteal -m "not (browser or npm or dask or server or slow)" $(ARGS)

# The tests start many Python processes, and each would compile the source anew where bytecode is not cached.
test-tools: browser
	.ci/install full-browser
	.ci/install npm
	.ci/install valkey
	$(BIN)/python -m compileall -q jsgate features datasets training serving

# Runs the tests on the lowest release of each dependency that pyproject.toml allows.
test-lowest: test-tools
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --python $(LOWEST) pyproject.toml --extra all --resolution lowest-direct \
		--no-header --no-annotate -o $(LOWEST)/pins.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST) --compile-bytecode -c $(LOWEST)/pins.txt -e ".[all,dev]"
	$(LOWEST)/bin/pytest $(PARALLEL) $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rebuilds the reference table and the shipped model from a labelled corpus.
model: setup
	@test -n "$(CORPUS)" || { echo 'usage: make model CORPUS="folder ..." (each with WARC files and an index.csv)'; exit 2; }
	$(BIN)/python -m jsgate.training.reference $(CORPUS)
	$(BIN)/jsgate train -o jsgate/model/shipped --overwrite
	$(MAKE) reference

# Writes the reference in the docs from the code. A failed run leaves the old page in place.
reference: setup
	$(BIN)/python docs/write_reference.py > .venv/reference.md
	mv .venv/reference.md docs/reference.md

constraints:
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate -o constraints.txt
