PYTHON ?= python3
BIN := .venv/bin

.PHONY: start install book demo test bench browser

start: install
	$(BIN)/depdata start

install: .venv/installed

book: install
	$(BIN)/depdata book _build/html

demo: install
	rm -rf _build/demo
	$(BIN)/python -m autograder.demo _build/demo

test: browser
	$(BIN)/pytest -n auto --dist loadfile --ignore tests/shared

bench: browser
	$(BIN)/python -m benchmarks $(ONLY)

# The system's Chromium will do. Without one, fetch Playwright's, or failing that Debian's.
browser: .venv/installed-test
	@command -v chromium >/dev/null || command -v google-chrome >/dev/null \
		|| $(BIN)/playwright install --with-deps --only-shell chromium \
		|| (apt-get update && apt-get install -y chromium)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-test: .venv/installed
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@
