PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: bench bench-web bench-scale bench-load bench-watch bench-pages bench-search bench-registry bench-harvest bench-log bench-following install demo test test-fast test-install test-browser test-clients test-deploy interop lint format

install: $(READY)

$(READY): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "cardprobe needs Python 3.11 or later. Name one: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

demo: $(READY)
	$(BIN)/cardprobe demo

test: $(READY)
	$(BIN)/python -m pytest -q -n 4 --dist worksteal

test-fast: $(READY)
	$(BIN)/python -m pytest -q -n 2 --dist worksteal -m "not slow"

test-install: $(READY)
	$(BIN)/python -m pytest -q tests/install/clean_install.py tests/install/hook_and_action.py

test-browser: $(READY)
	$(BIN)/python -m pytest -q tests/browser/report_*.py tests/browser/directory_*.py tests/browser/census_pages.py

test-clients: $(READY) .interop/node/.installed
	cp tests/interop/node/*.js .interop/node/
	$(BIN)/python -m pytest -q tests/interop/real_clients.py tests/interop/behind_nginx.py

test-deploy: $(READY) .interop/deploy/.installed
	$(BIN)/python -m pytest -q tests/deploy/own_tools.py tests/deploy/behind_caddy.py tests/interop/go_log.py

interop: $(READY) .interop/mcp-1.30.0/.installed .interop/mcp-1.12.4/.installed .interop/node/.installed
	cp tests/interop/node/*.js .interop/node/
	$(BIN)/python -m pytest -q tests/interop/other_sdks.py

.interop/mcp-%/.installed: tests/interop/mcp-%.txt | $(READY)
	$(BIN)/python -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check -r $<
	touch $@

.interop/node/.installed: $(addprefix tests/interop/node/,package.json package-lock.json .npmrc)
.interop/deploy/.installed: $(addprefix tests/deploy/node/,package.json package-lock.json .npmrc)
.interop/node/.installed .interop/deploy/.installed:
	mkdir -p $(@D)
	cp $^ $(@D)
	cd $(@D) && npm ci
	touch $@

bench: $(READY)
	$(BIN)/python tests/bench/race.py $(ARGS)

bench-web bench-scale bench-watch bench-pages bench-harvest bench-log bench-following bench-load: bench-%: $(READY)
	$(BIN)/python tests/bench/$*.py $(ARGS)

bench-search: $(READY)
	$(BIN)/python tests/bench/census.py $(ARGS)

bench-registry: $(READY)
	$(BIN)/python tests/bench/team_registry.py $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict cardprobe
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .
