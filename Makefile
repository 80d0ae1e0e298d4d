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

# The system's Chromium will do. Without one, root on Debian gets Debian's, and others Playwright's.
browser: .venv/installed-test
	@if command -v chromium >/dev/null || command -v google-chrome >/dev/null; then :; \
	elif [ "$$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release; then \
		apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y chromium; \
	else $(MAKE) .venv/installed-browser; fi

# The browser's system libraries need apt and a password. A desktop has them already.
.venv/installed-browser: .venv/installed-test
	$(BIN)/playwright install --with-deps --only-shell chromium \
		|| $(BIN)/playwright install --only-shell chromium
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-test: .venv/installed
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@
