PYTHON ?= python3
# This version gets the newest JAX.
NEWER_PYTHON ?= python3.12
DEMO := .venv-demo
DEV := .venv
NEWER := .venv-newer
# Its dependencies would bring torchvision, which the parts that we compare with do not use.
CURVLINOPS := curvlinops-for-pytorch==3.0.1
PYTEST := -m pytest -n auto --dist worksteal
NATIVE := $(wildcard native/*)
XLA_HEADERS = $(shell $(DEV)/bin/python -c "import jax; print(jax.ffi.include_dir())")
RELEASE_CHECKS := install-check-all test-native test-newer test-examples notebooks test-exhaustive conformance

.PHONY: demo test test-exhaustive test-examples test-native test-newer release-check
.PHONY: lint generate conformance benchmark performance docs notebooks
.PHONY: wheel install-check install-check-all

demo: $(DEMO)/installed
	$(DEMO)/bin/python examples/digits.py

test: $(DEV)/installed
	$(DEV)/bin/python $(PYTEST)

# What .ci/run leaves out. It goes on after a failure, so that one long run reports them all.
release-check:
	$(MAKE) --keep-going $(RELEASE_CHECKS)

# The long runs of the examples are in test-examples.
test-exhaustive: $(DEV)/installed
	$(DEV)/bin/python $(PYTEST) --exhaustive --ignore tests/examples

# The published models, from the hub, and the longer training runs. timm's dependencies would add
# only torchvision, which these tests do not use.
test-examples: $(DEV)/installed
	$(DEV)/bin/python -m pip install --quiet --no-deps timm
	TQDM_DISABLE=1 $(DEV)/bin/python -m pytest tests/examples --exhaustive -m exhaustive -rP

# The C++ under AddressSanitizer, and with AVX-512's width of vector on any processor.
test-native: $(DEV)/installed
	bash tools/check_native.sh "$(CURDIR)/$(DEV)/bin/python"

test-newer: $(NEWER)/installed
	$(NEWER)/bin/python $(PYTEST)

lint: $(DEV)/installed
	$(DEV)/bin/ruff check .
	$(DEV)/bin/ruff format --check .
	$(DEV)/bin/mypy
	$(DEV)/bin/clang-format --dry-run --Werror $(NATIVE)
	$(CXX) -std=c++17 -O2 -Wall -Wextra -Werror -isystem "$(XLA_HEADERS)" -S native/library.cc -o /dev/null

generate: $(DEV)/installed
	$(DEV)/bin/python -m tools.generate

conformance: $(DEV)/installed
	$(DEV)/bin/python -m tools.conformance --check-known
	$(DEV)/bin/python -m pip install --quiet --no-deps timm
	$(DEV)/bin/python -m tools.architectures

benchmark: $(DEV)/installed
	$(DEV)/bin/python -m benchmarks

# Every figure of docs/performance.md, and its chart. HARDWARE is a few words for the captions.
performance: $(DEV)/installed $(NEWER)/installed
	$(DEV)/bin/python -m pip install --quiet --no-deps opacus
	$(DEV)/bin/python -m benchmarks.publish "$(or $(HARDWARE),$(error set HARDWARE))" --newer $(NEWER)/bin/python

docs: $(DEV)/installed
	$(DEV)/bin/python -m mkdocs build

# Each notebook asserts its outcome. NOTEBOOK_FLAGS=--inplace saves the new outputs.
notebooks: $(DEV)/installed
	$(DEV)/bin/jupyter-execute --timeout=600 $(NOTEBOOK_FLAGS) notebooks/*.ipynb

wheel:
	rm -rf build dist
	$(PYTHON) -m pip wheel --quiet --no-deps --wheel-dir dist .

# The wheel, in a clean environment.
install-check: wheel
	bash tools/check_install.sh $(PYTHON) "file://$$(ls "$(CURDIR)"/dist/*.whl)"

# The wheel and the last commit, each under both Pythons, and the commit without a compiler.
install-check-all: wheel
	CC=false CXX=false bash tools/check_install.sh $(PYTHON) "git+file://$(CURDIR)" "not built"
	printf '%s\0' $(foreach python,$(PYTHON) $(NEWER_PYTHON),\
		$(python) "file://$$(ls "$(CURDIR)"/dist/*.whl)" $(python) "git+file://$(CURDIR)") \
		| xargs -0 -n 2 -P 2 bash tools/check_install.sh

# So that pyenv, if it is used, offers both versions.
install-check-all test-newer: export PYENV_VERSION ?= 3.11:3.12

$(DEMO)/installed: EXTRAS := examples
$(DEV)/installed $(NEWER)/installed: EXTRAS := test
$(NEWER)/installed: override PYTHON := $(NEWER_PYTHON)
%/installed: pyproject.toml setup.py $(NATIVE)
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet --editable ".[$(EXTRAS)]"
	$(if $(filter test,$(EXTRAS)),$*/bin/python -m pip install --quiet --no-deps $(CURVLINOPS))
	touch $@
