PYTHON ?= python3
BIN := .venv/bin
# Two processes of one thread each are faster than one of two, since much of a test is importing and waiting.
# Many tests start a process, and without stored bytecode each would compile PyTorch afresh.
PYTEST := PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 MKL_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal

.PHONY: demo test test-all lint install

demo: install
	$(BIN)/multimon demo $(ARGS)

test: .venv/.dev
	$(PYTEST) $(ARGS)

test-all: .venv/.dev
	$(PYTEST) -m '' $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/.installed

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Multimon needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

# hnswlib is compiled at install. Built for this processor alone, it would crash on an older one that shares the folder.
# pip's cache may hold such a build.
.venv/.hnswlib: | $(BIN)/python
	HNSWLIB_NO_NATIVE=1 $(BIN)/python -m pip install --force-reinstall --no-deps --no-cache-dir 'hnswlib>=0.8'
	touch $@

# Compiling every module of PyTorch and its kin takes minutes, and few of them are ever imported.
.venv/.installed: pyproject.toml .venv/.hnswlib
	$(BIN)/python -m pip install --no-compile -e .
	touch $@

.venv/.dev: pyproject.toml .venv/.hnswlib
	$(BIN)/python -m pip install --no-compile -e '.[dev]'
	touch $@ .venv/.installed
