BIN := .venv/bin

.PHONY: setup setup-text run demo test lint bench

setup:
	@scripts/setup.sh

setup-text: setup
	@scripts/setup.sh text

run: setup
	$(BIN)/barometer run

demo: setup
	$(BIN)/barometer demo

test: setup-text
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: setup-text
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup-text
	@scripts/setup.sh bench
	$(BIN)/python -m benchmarks $(ONLY)
