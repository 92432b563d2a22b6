PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/sear demo

test: .venv/installed-dev
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

.venv/installed: pyproject.toml memory_db/starter.jsonl
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --editable .
	touch $@

# With their dependencies, pyiqa and BasicSR would put the desktop OpenCV over the headless one, and an
# isolated build of BasicSR would download a second torch. BasicSR does not build from Python 3.13 on.
.venv/installed-dev: .venv/installed plugins/sear-basicsr/pyproject.toml
	$(BIN)/pip install --editable '.[dev]'
	$(BIN)/pip install --no-deps pyiqa==0.1.16 openai-clip
	if $(BIN)/python -c 'import sys; sys.exit(sys.version_info >= (3, 13))'; then \
		$(BIN)/pip install --no-deps --no-build-isolation basicsr==1.4.2 && \
		$(BIN)/pip install --editable plugins/sear-basicsr; \
	fi
	touch $@
