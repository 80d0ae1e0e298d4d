PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
IS_NEW_ENOUGH := -c 'import sys; sys.exit(sys.version_info < (3, 15))'

.PHONY: start install book demo test systems bench browser lock

start: install
	$(BIN)/depdata start

install: .venv/installed

book: install
	$(BIN)/depdata book _build/html

demo: install
	rm -rf _build/demo
	$(BIN)/python -m autograder.demo _build/demo

test: browser
	$(BIN)/pytest -n auto --dist loadfile --ignore tests/shared --ignore tests/systems

# Hosted Pythons, Windows under Wine, Firefox and WebKit: docs/systems.md says what they need.
systems: browser
	$(BIN)/pytest tests/systems

bench: browser
	$(BIN)/python -m benchmarks $(ONLY)

# Keeps the versions that still fit. UPGRADE=--upgrade takes the newest.
lock: .venv/installed-test
	$(BIN)/uv pip compile pyproject.toml --extra test --universal --python-version 3.15 --quiet \
		--no-annotate --custom-compile-command 'make lock' --output-file constraints.txt $(UPGRADE)

# The system's Chromium will do. Without one, root on Debian gets Debian's, and others Playwright's.
browser: .venv/installed-test
	@if $(BIN)/python -c 'from tests.support.browsing import SYSTEM_CHROMIUM as c; exit(not c)'; then :; \
	elif [ "$$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release; then \
		apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y chromium-headless-shell; \
	else $(MAKE) .venv/installed-browser; fi

# The browser's system libraries need apt and a password. A desktop has them already.
.venv/installed-browser: .venv/installed-test
	$(BIN)/playwright install --with-deps --only-shell chromium \
		|| $(BIN)/playwright install --only-shell chromium
	touch $@

# A .venv that is missing, broken or on too old a Python is made afresh.
.venv/installed: pyproject.toml constraints.txt
	@if $(BIN)/python $(IS_NEW_ENOUGH) 2>/dev/null && $(BIN)/python -m pip --version >/dev/null; then :; \
	elif $(PYTHON) $(IS_NEW_ENOUGH); then $(PYTHON) -m venv --clear .venv; \
	else echo "This needs Python 3.15 or later, and $(PYTHON) is $$($(PYTHON) --version 2>&1)."; \
		echo "Install a newer one and name it, as in: make install PYTHON=python3.15"; exit 1; fi
	$(INSTALL) .
	touch $@

.venv/installed-test: .venv/installed
	$(INSTALL) '.[test]'
	touch $@
