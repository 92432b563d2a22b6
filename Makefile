PYTHON ?= python3
BIN := .venv/bin
# Where PyTorch's CPU build comes from. Empty: always take the default build.
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu

# For `make weights`: see docs/training.md.
DATA = data
OUT = runs

.PHONY: demo test lint weights figures cpu-torch

demo: .venv/installed
	$(BIN)/sear demo

# The plugin goes beside the environment: in it, it would join the benchmarks and the starter memory.
test: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses logical --maxprocesses 4 --dist loadfile
	$(BIN)/pip install --quiet --upgrade --no-build-isolation --target .venv/plugins ./plugins/sear-descreen
	PYTHONPATH=.venv/plugins $(BIN)/pytest plugins/sear-descreen

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

weights: .venv/installed
	$(BIN)/python -m training "$(DATA)" --out "$(OUT)" $(if $(ONLY),--only $(ONLY)) $(OPTIONS)

# See docs/benchmarks.md. With ONLY="rated folders", just those tables are rewritten.
figures: .venv/installed-benchmarks
	$(BIN)/python -m benchmarks $(ONLY) $(if $(PHOTOS),--photos "$(PHOTOS)") $(if $(RATED),--rated "$(RATED)") \
		$(if $(MODELS),--models "$(MODELS)")

.venv/installed: pyproject.toml memory_db/starter.jsonl
	$(PYTHON) -m venv .venv
	@$(MAKE) --no-print-directory cpu-torch
	$(BIN)/pip install --editable .
	touch $@

# On Linux, the default build brings 4 GB of CUDA libraries that only an NVIDIA driver can use.
cpu-torch:
	@if [ -z "$(TORCH_INDEX)" ] || [ "$$(uname)" != Linux ] || nvidia-smi > /dev/null 2>&1; then \
		echo "Taking PyTorch's default build."; \
	else \
		echo "No NVIDIA driver: asking $(TORCH_INDEX) for PyTorch's CPU build."; \
		$(BIN)/pip install --no-deps --retries 1 --timeout 15 --index-url "$(TORCH_INDEX)" torch torchvision \
			|| echo "That failed, so the default build follows, which is about 4 GB larger."; \
	fi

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

.venv/installed-benchmarks: .venv/installed-dev
	$(BIN)/pip install --editable '.[benchmarks]'
	touch $@
