PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The version that the project is tested with; the package itself accepts a range.
TORCH ?= torch==2.13.0

# Slicer 5.12's Python, with the versions that it bundles without torch, and with the last
# onnxruntime that is built for Intel macOS.
PYTHON312 ?= python3.12
VENV312 := .venv312
SLICER_BUNDLE := numpy==2.4.6 scipy==1.17.1 SimpleITK==2.5.5
OLDEST_RUNTIME := onnxruntime==1.23.2

.PHONY: demo test lint test-slicer-python dev system-libraries

demo: $(VENV)/.installed
	$(BIN)/topolab demo -o out

test: dev system-libraries
	$(BIN)/pytest -n 2 --dist loadfile

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

test-slicer-python: $(VENV312)/.installed
	$(VENV312)/bin/pytest -n 2 --dist loadfile Testing/lib

dev: $(VENV)/.installed-dev

system-libraries:
	sh Testing/system-libraries.sh

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(BIN)/pip install --quiet "$(TORCH)" --editable ".[train,dev]"
	touch $@

$(VENV312)/.installed: Makefile
	$(PYTHON312) -m venv $(VENV312)
	$(VENV312)/bin/pip install --quiet $(SLICER_BUNDLE) $(OLDEST_RUNTIME) pillow vtk scikit-image networkx tqdm \
		hypothesis nibabel pytest pytest-xdist
	touch $@
