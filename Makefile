PYTHON ?= python3
DEMO := .venv-demo
DEV := .venv
PYTEST := $(DEV)/bin/python -m pytest -n auto --dist worksteal

.PHONY: demo test test-exhaustive lint generate conformance benchmark

demo: $(DEMO)/installed
	$(DEMO)/bin/python examples/digits.py

test: $(DEV)/installed
	$(PYTEST)

test-exhaustive: $(DEV)/installed
	$(PYTEST) --exhaustive

lint: $(DEV)/installed
	$(DEV)/bin/ruff check .
	$(DEV)/bin/ruff format --check .
	$(DEV)/bin/mypy

generate: $(DEV)/installed
	$(DEV)/bin/python tools/generate.py

conformance: $(DEV)/installed
	$(DEV)/bin/python -m tools.conformance

benchmark: $(DEV)/installed
	$(DEV)/bin/python -m benchmarks

$(DEMO)/installed: EXTRAS := examples
$(DEV)/installed: EXTRAS := test
%/installed: pyproject.toml
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet --editable ".[$(EXTRAS)]"
	touch $@
