# Every target sets up what it needs in .venv, so each works on a fresh clone.
PYTHON ?= python3
BIN := .venv/bin
TORCH := 2.13.0

# PyPI's torch for Linux brings gigabytes of CUDA libraries that the bot does not need. Set TORCH_INDEX to another
# index, or to nothing for pip's own sources, which is the default where those already hold a CPU wheel.
FIND_LINKS = $(PIP_FIND_LINKS) $(shell $(PYTHON) -m pip config get global.find-links 2>/dev/null)
CPU_WHEEL = $(wildcard $(addsuffix /torch-$(TORCH)+cpu-*.whl,$(FIND_LINKS:file://%=%)))
TORCH_INDEX ?= $(if $(CPU_WHEEL),,$(if $(filter Linux,$(shell uname -s)),https://download.pytorch.org/whl/cpu))

# `.ci/install-tools` puts validators here.
TOOLS := PATH="$(CURDIR)/.tools/env/bin:$(CURDIR)/.tools/node_modules/.bin:$$PATH"

# pip does this for a wheel, but not for an editable install. Where Python is told to write no bytecode, as in many
# containers, every process would compile the source again.
COMPILE := $(BIN)/python -m compileall -q bot indexer knowledge

# A file's tests stay in one process, where they share its fixtures. `make test PARALLEL=` uses one process for all.
PARALLEL ?= --numprocesses auto --maxprocesses 8 --dist loadfile

.PHONY: demo serve install lint test test-extended test-all

demo: install
	$(BIN)/gpu-triage --data .demo index examples/threads.jsonl
	$(BIN)/gpu-triage --data .demo diagnose examples/issue.md
	sh examples/tunekit.sh .demo/tunekit
	$(BIN)/gpu-triage --data .demo diagnose examples/tunekit-issue.md --project .demo/tunekit

serve: install
	$(BIN)/gpu-triage serve

install: .venv/.installed

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(COMPILE)
	$(BIN)/pytest -m "not extended" $(PARALLEL)

test-extended: .venv/.dev
	$(COMPILE)
	$(TOOLS) $(BIN)/pytest -m extended $(PARALLEL)

test-all: test test-extended

# An old pip, such as Debian 12's 23.0, discards typing_extensions on PyTorch's index over the spelling of its name.
.venv/.torch:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed; name one with PYTHON=")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet 'pip>=23.3'
	$(BIN)/pip install --quiet torch==$(TORCH) $(addprefix --index-url ,$(TORCH_INDEX))
	touch $@

.venv/.installed: pyproject.toml .venv/.torch
	$(BIN)/pip install --quiet --editable .
	$(COMPILE)
	$(BIN)/gpu-triage prepare
	touch $@

.venv/.dev: .venv/.installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
