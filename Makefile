PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test

demo: .venv/installed .venv/kernels
	$(BIN)/panelwise grade examples/simulated_class.csv --out results/class
	$(BIN)/panelwise aggregate examples/simulated_survey.csv --out results/survey

test: .venv/installed-test .venv/kernels
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n 2 --dist worksteal

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-test: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".[test]"
	touch $@

# Numba does not notice a change in a function that a cached kernel calls from another file.
.venv/kernels: .venv/pyvenv.cfg $(wildcard src/panelwise/*/*.py src/panelwise/*/*/*.py)
	rm -f src/panelwise/*/__pycache__/*.nb? src/panelwise/*/*/__pycache__/*.nb?
	touch $@
