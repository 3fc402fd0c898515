BIN := .venv/bin

.PHONY: setup setup-text run demo test lint bench

setup:
	@scripts/setup.sh

setup-text:
	@scripts/setup.sh text

run: setup
	$(BIN)/barometer run

demo: setup
	$(BIN)/barometer demo

# Three workers keep two cores busy while one waits for Chromium. The numeric libraries' own threads would only spin.
test: setup-text
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

lint: setup-text
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench:
	@scripts/setup.sh text bench
	$(BIN)/python -m benchmarks $(ONLY)
