PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
CHECK_VERSION := import sys; sys.exit(sys.version_info < (3, 14))

.PHONY: schema install develop demo test lint bench apk sdk test-android

install: .venv/.compiled

develop: .venv/.developing

.venv/.installed: pyproject.toml .python-version
	@$(PYTHON) -c '$(CHECK_VERSION)' || { echo "Surefix needs Python 3.14. Install it, or name it: make PYTHON=/path/to/python3.14"; exit 1; }
	@$(BIN)/python -c '$(CHECK_VERSION)' 2> /dev/null || $(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --disable-pip-version-check --editable .
	@touch $@

.venv/.compiled: .venv/.installed $(shell find server/surefix/engine -name '*.py')
	$(BIN)/python -m surefix.service.precompile
	@touch $@

.venv/.developing: .venv/.installed
	$(BIN)/pip install --disable-pip-version-check --editable '.[dev,bench]'
	@touch $@

demo: install
	$(BIN)/surefix demo $(ARGS)

test: develop install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)
	$(if $(ARGS),,@if command -v javac > /dev/null || [ -n "$$CI" ]; then android-app/check; else echo "Skipped the Android suites; see docs/android.md."; fi)

test-android: develop install
	android-app/check

apk:
	@android-app/tools/gradle --quiet apk && echo "Built dist/surefix.apk"

sdk:
	@android-app/tools/gradle --quiet sdk && echo "Built the Maven repository dist/maven"

node_modules/.package-lock.json: package.json package-lock.json
	npm ci --no-audit --no-fund

lint: develop node_modules/.package-lock.json
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

schema: develop
	$(BIN)/python shared-schema/generate.py

bench: develop install
	$(BIN)/python -m benchmarks $(ARGS)
