BIN := .venv/bin

.PHONY: setup run demo test lint bench

setup:
	@scripts/setup.sh

run: setup
	$(BIN)/barometer run

demo: setup
	$(BIN)/barometer demo

test: setup
	$(BIN)/pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	@scripts/setup.sh bench
	$(BIN)/python -m benchmarks $(ONLY)
