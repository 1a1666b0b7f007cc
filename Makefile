PYTHON ?= python3
BIN := .venv/bin

.PHONY: study dashboard docs test test-slow test-cluster lint speed

study: .venv/installed
	$(BIN)/python -m study.run $(ARGS)

dashboard: .venv/installed
	$(BIN)/python -m dashboards runs --allow-run $(ARGS)

docs: .venv/installed
	$(BIN)/mkdocs build --strict

test: .venv/installed
	$(BIN)/python -m pytest -n 2 --dist loadfile --ignore tests/cluster -m "not slow" $(ARGS)

test-slow: .venv/installed
	$(BIN)/python -m pytest -n 2 --dist loadfile --ignore tests/cluster -m slow $(ARGS)

test-cluster: .venv/installed
	$(BIN)/python -m pytest -rs tests/cluster $(ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

speed: .venv/installed
	for name in gmlvq shapley panvae cores; do OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.$$name $(DEVICE) || exit; done

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
