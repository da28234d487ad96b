PYTHON ?= python3
VENV ?= .venv
OUT ?= out
BIN = $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

.PHONY: demo lab test lint export export-check notebooks unit

demo: $(VENV)/installed  ## Run every pipeline on the bundled data
	$(BIN)/procmine demo --out $(OUT)

lab: $(VENV)/installed  ## Open JupyterLab
	$(BIN)/jupyter lab --notebook-dir nbs nbs/start.ipynb

test: lint export-check notebooks unit  ## Every check

lint: $(VENV)/installed
	$(BIN)/ruff check --extend-exclude procmine
	$(BIN)/ruff format --check --exclude procmine --exclude '*.md'
	$(BIN)/ruff check --select F --exclude _modidx.py procmine
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

# nbdev leaves the modules of deleted notebooks behind, so the generated files go first.
export: $(VENV)/installed  ## Rebuild procmine/ and README.md from nbs/
	find procmine -name '*.py' ! -name __init__.py -delete
	$(BIN)/nbdev-clean
	$(BIN)/nbdev-export
	$(BIN)/jupyter nbconvert --log-level ERROR --to markdown --output-dir . --output README nbs/index.ipynb

SOURCES = find README.md procmine -name '*.md' -o -name '*.py' ! -name _modidx.py | sort | xargs cksum
export-check: $(VENV)/installed
	@before=$$($(SOURCES)) && $(MAKE) -s export && [ "$$before" = "$$($(SOURCES))" ] \
		|| { echo "procmine/ or README.md did not match nbs/. Review what 'make export' changed, and commit it."; exit 1; }

notebooks: $(VENV)/installed
	OMP_NUM_THREADS=1 $(BIN)/nbdev-test

unit: $(VENV)/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4

$(VENV)/installed: settings.ini setup.py constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q --disable-pip-version-check -c constraints.txt -e '.[dev,cluster]'
	@# With its own pins, BOOMER would hold NumPy and scikit-learn behind the versions that most users get.
	$(BIN)/pip install -q --disable-pip-version-check --no-deps -c constraints.txt mlrl-boomer mlrl-common mlrl-util
	touch $@
