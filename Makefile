# Each target first sets up what it needs, and is quick when that is done already.

PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check --quiet
# Files run in the order of their paths, so the browser tests are together and can share JupyterLab.
PYTEST := $(BIN)/pytest -n logical --dist loadfile --no-loadscope-reorder
# A test that is still running after so many seconds prints every thread's stack, and fails.
DEADLINE = -o faulthandler_exit_on_timeout=true -o faulthandler_timeout=$(1)
NATIVE := $(shell find native -name "*.cpp" -o -name "*.h")
SCHEMA := native/generate_schema.py passexplorer/store/schema.py passexplorer/engine/request.py

.PHONY: setup lab bytecode check test matrix bench manual lint format wheel dist

setup: .venv/.built

lab: setup
	$(BIN)/passexplorer lab $(ARGS)

# As pip does for a wheel. With PYTHONDONTWRITEBYTECODE, every kernel and worker would do it again.
bytecode: setup
	$(BIN)/python -m compileall -q passexplorer

check: lint .venv/.testable bytecode
	$(PYTEST) $(call DEADLINE,600) tests/unit $(ARGS)

test: .venv/.testable bytecode
	$(PYTEST) $(call DEADLINE,600) $(ARGS)

matrix: .venv/.other-compilers bytecode
	$(PYTEST) $(call DEADLINE,7200) -m matrix --dist worksteal $(ARGS)
	$(BIN)/python scripts/check_build.py sanitized
	$(BIN)/python scripts/check_build.py without-fast-detector

bench: .venv/.testable bytecode
	PYTHONPATH=tests:tests/browser TQDM_DISABLE=1 $(BIN)/python benchmarks/run.py

manual: .venv/.testable bytecode
	PYTHONPATH=tests $(BIN)/python tests/notebooks/manual.py $(ARGS)

lint: .venv/.lintable
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python scripts/declare_protocol.py
	$(BIN)/clang-format --dry-run --Werror $(NATIVE) tests/plugin/*.cpp
	PATH="$(CURDIR)/$(BIN):$$PATH" npm run --silent check

format: .venv/.lintable
	$(BIN)/ruff format
	$(BIN)/clang-format -i $(NATIVE) tests/plugin/*.cpp
	PATH="$(CURDIR)/$(BIN):$$PATH" npm run --silent format

wheel: setup
	rm -rf dist/local
	$(PIP) wheel --no-deps --wheel-dir dist/local .
	$(BIN)/python scripts/check_install.py dist/local/*.whl

dist: .venv/.distributable
	$(BIN)/python scripts/build_wheels.py
	$(BIN)/python scripts/check_wheels.py

.venv/.made:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Python 3.11 or later is needed. Name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(PIP) install "pip>=25.1"
	@touch $@

.venv/.built: .venv/.made pyproject.toml native/CMakeLists.txt $(NATIVE) $(SCHEMA)
	$(BIN)/python scripts/provide.py build
	@echo "Installing the Python packages and building the binding. This takes a few minutes."
	$(PIP) install --group build
	PATH="$(CURDIR)/$(BIN):$$PATH" $(PIP) install --no-build-isolation \
		--config-settings=build-dir=build --editable ".[lab,numba]"
	@touch $@

.venv/.node-packages: .venv/.made package.json
	$(BIN)/python scripts/provide.py node
	PATH="$(CURDIR)/$(BIN):$$PATH" npm install --silent
	@touch $@

.venv/.testable: .venv/.built .venv/.node-packages scripts/provide.py
	$(PIP) install --group test
	$(BIN)/python scripts/provide.py test
	@touch $@

.venv/.other-compilers: .venv/.testable
	$(BIN)/python scripts/provide.py matrix
	@touch $@

.venv/.distributable: .venv/.made pyproject.toml
	$(PIP) install --group dist
	@touch $@

.venv/.lintable: .venv/.built .venv/.node-packages
	$(PIP) install --group lint --group test
	@touch $@
