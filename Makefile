PYTHON ?= python3
# This version gets the newest JAX.
NEWER_PYTHON ?= python3.12
DEMO := .venv-demo
DEV := .venv
NEWER := .venv-newer
PYTEST := -m pytest -n auto --dist worksteal

.PHONY: demo test test-exhaustive test-examples test-newer
.PHONY: lint generate conformance benchmark performance docs notebooks wheel install-check

demo: $(DEMO)/installed
	$(DEMO)/bin/python examples/digits.py

test: $(DEV)/installed
	$(DEV)/bin/python $(PYTEST)

test-exhaustive: $(DEV)/installed
	$(DEV)/bin/python $(PYTEST) --exhaustive

# The published models, from the hub, and the longer training runs. timm's dependencies would add
# only torchvision, which these tests do not use.
test-examples: $(DEV)/installed
	$(DEV)/bin/python -m pip install --quiet --no-deps timm
	TQDM_DISABLE=1 $(DEV)/bin/python -m pytest tests/examples --exhaustive -m exhaustive -rP

test-newer: $(NEWER)/installed
	$(NEWER)/bin/python $(PYTEST)

lint: $(DEV)/installed
	$(DEV)/bin/ruff check .
	$(DEV)/bin/ruff format --check .
	$(DEV)/bin/mypy

generate: $(DEV)/installed
	$(DEV)/bin/python -m tools.generate

conformance: $(DEV)/installed
	$(DEV)/bin/python -m tools.conformance

benchmark: $(DEV)/installed
	$(DEV)/bin/python -m benchmarks

# Every figure of docs/performance.md, and its chart. HARDWARE is a few words for the captions.
performance: $(DEV)/installed $(NEWER)/installed
	$(DEV)/bin/python -m benchmarks.publish "$(or $(HARDWARE),$(error set HARDWARE))" --newer $(NEWER)/bin/python

docs: $(DEV)/installed
	$(DEV)/bin/python -m mkdocs build

# Each notebook asserts its outcome. NOTEBOOK_FLAGS=--inplace saves the new outputs.
notebooks: $(DEV)/installed
	$(DEV)/bin/jupyter-execute --timeout=600 $(NOTEBOOK_FLAGS) notebooks/*.ipynb

wheel:
	rm -rf dist
	$(PYTHON) -m pip wheel --quiet --no-deps --wheel-dir dist .

# The wheel and the last commit, each under both Pythons, in clean environments.
install-check: wheel
	printf '%s\0' $(foreach python,$(PYTHON) $(NEWER_PYTHON),\
		$(python) "file://$$(ls "$(CURDIR)"/dist/*.whl)" $(python) "git+file://$(CURDIR)") \
		| xargs -0 -n 2 -P 2 bash tools/check_install.sh

# So that pyenv, if it is used, offers both versions.
install-check test-newer: export PYENV_VERSION ?= 3.11:3.12

$(DEMO)/installed: EXTRAS := examples
$(DEV)/installed $(NEWER)/installed: EXTRAS := test
$(NEWER)/installed: override PYTHON := $(NEWER_PYTHON)
%/installed: pyproject.toml
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet --editable ".[$(EXTRAS)]"
	touch $@
