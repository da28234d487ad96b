PYTHON ?= python3
VENV ?= .venv
OUT ?= out
WORK ?= procmine-work
BIN = $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

.PHONY: demo lab docs test lint export export-check notebooks unit long install-check lowest

# demo and lab do not wait for the development tools, but where those are installed, that install serves.
USABLE = $(VENV)/$(if $(wildcard $(BIN)/nbdev-export),installed,usable)

demo: $(USABLE)  ## Run every pipeline on the bundled data
	$(BIN)/procmine demo --out $(OUT)

lab: $(USABLE)  ## Open the workbench. Its work is kept in WORK
	$(BIN)/procmine lab $(WORK)

QUARTO_ENV = $(abspath $(VENV))/quarto
docs: $(VENV)/installed  ## Build the site in _docs/. PAGES='guides/*' rebuilds only those pages
	@set -ef; export OMP_NUM_THREADS=1; \
	if command -v quarto >/dev/null; then $(BIN)/python -m docs.build $(PAGES); \
	elif command -v micromamba >/dev/null; then \
		[ -x $(QUARTO_ENV)/bin/quarto ] || micromamba create -q -y -p $(QUARTO_ENV) -c conda-forge quarto; \
		micromamba run -p $(QUARTO_ENV) $(BIN)/python -m docs.build $(PAGES); \
	else echo "make docs needs Quarto (https://quarto.org) on the PATH, or micromamba to fetch it from conda-forge."; exit 1; fi

test: lint export-check notebooks unit install-check  ## Every check but the long ones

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
	$(BIN)/python .ci/reading_options.py
	$(BIN)/jupytext -q --to md --opt notebook_metadata_filter=-all --opt cell_metadata_filter=-all -o - nbs/index.ipynb \
		| grep -v "^<!-- #" > README.md
	@# Where Python may not write bytecode, every process of the tests would compile the package anew.
	$(BIN)/python -m compileall -q -j 0 procmine

SOURCES = find README.md procmine nbs/pipelines/*.ipynb -name '*.md' -o -name '*.ipynb' -o -name '*.py' ! -name _modidx.py | sort | xargs cksum
export-check: $(VENV)/installed
	@before=$$($(SOURCES)) && $(MAKE) -s export && [ "$$before" = "$$($(SOURCES))" ] \
		|| { echo "procmine/ or README.md did not match nbs/. Review what 'make export' changed, and commit it."; exit 1; }

notebooks: $(VENV)/installed
	OMP_NUM_THREADS=1 $(BIN)/python .ci/notebooks.py

unit: $(VENV)/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadgroup -m "not long"

long: $(VENV)/installed  ## The long tests, which `test` leaves out
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 -m long

install-check: $(VENV)/installed
	$(BIN)/python .ci/install_check.py

# Not part of `test`: the oldest torch comes with several GB of CUDA.
LOWEST = $(VENV)/lowest
lowest:  ## Run the tests on the lowest versions that settings.ini states
	$(PYTHON) -m venv $(LOWEST)
	$(PYTHON) .ci/lowest.py > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/pip install -q -c $(LOWEST)/constraints.txt -e '.[dev,cluster]'
	$(LOWEST)/bin/pip install -q --no-deps -c constraints.txt mlrl-boomer mlrl-common mlrl-util
	OMP_NUM_THREADS=1 $(LOWEST)/bin/pytest -q -n auto --maxprocesses 4 --dist loadgroup

$(VENV)/usable: settings.ini setup.py constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q --disable-pip-version-check -c constraints.txt -e .
	touch $@

$(VENV)/installed: settings.ini setup.py constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q --disable-pip-version-check --no-compile -c constraints.txt -e '.[dev,cluster]'
	@# pip would compile on one core. Like pip, this passes over the files that are meant for another Python.
	$(BIN)/python -W ignore -m compileall -qq -j 0 $(VENV)/lib procmine || true
	@# With its own pins, BOOMER would hold NumPy and scikit-learn behind the versions that most users get.
	$(BIN)/pip install -q --disable-pip-version-check --no-deps -c constraints.txt mlrl-boomer mlrl-common mlrl-util
	touch $@
