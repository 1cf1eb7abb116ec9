PYTHON ?= python3
BIN := .venv/bin
unexport PYTHONDONTWRITEBYTECODE

.PHONY: test lint demo bench soak generated

test: lint
	$(BIN)/pytest -n 3 --dist worksteal

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: .venv/ready
	@store=$$(mktemp -d) && trap 'rm -rf "$$store"' EXIT && trap exit INT TERM && \
	mkdir "$$store/workflows" && cp workflows_examples/demo-*.yaml "$$store/workflows" && \
	printf 'Ctrl-C ends the demo. Meanwhile, in another terminal:\n  export PX0_HOME=%s\n  %s runs list\n\n' \
		"$$store" "$(CURDIR)/$(BIN)/px0" && \
	PX0_HOME="$$store" $(BIN)/px0 daemon serve --verbose

bench: .venv/ready .venv-apscheduler/ready .venv-yacron/ready
	$(BIN)/python -m tests.bench $(ONLY)

soak: .venv/ready
	$(BIN)/python -m tests.soak $(MINUTES)

generated: .venv/ready
	$(BIN)/python packaging/generate.py
	$(BIN)/python -m tests.support.reference

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[all,dev]'
	touch $@

.venv-apscheduler/ready: PEER = 'apscheduler<4' sqlalchemy
.venv-yacron/ready: PEER = yacron
.venv-%/ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet $(PEER)
	touch $@
