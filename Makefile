PYTHON ?= python3
# Lab tests mostly wait, so more workers than cores pays.
WORKERS ?= 6

DEV := .venv
DEMO := .venv-demo
SOURCES := app clients engine providers spec strategies targets
FILES := $(sort $(shell find $(SOURCES) -type f -not -path '*/__pycache__/*'))

# Tests start hundreds of processes, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE
# The lab's servers then spend less of the cores on collecting garbage.
test: export GOGC ?= 500

.PHONY: chromium test test-alone test-network fast check demo lock install FORCE

test: check chromium
	$(DEV)/bin/pytest -n $(WORKERS) --dist worksteal -m "not network and not alone"
	$(MAKE) -j2 test-alone test-network

test-alone:
	$(DEV)/bin/pytest -m alone

test-network:
	$(DEV)/bin/pytest -n 2 -m network

fast: check
	$(DEV)/bin/pytest -n auto -m "not lab and not slow and not network"

check: install
	$(DEV)/bin/ruff check .
	$(DEV)/bin/ruff format --check .
	$(DEV)/bin/mypy -p serinus
	$(DEV)/bin/lint-imports

install: $(DEV)/installed

# For the dashboard's tests, which skip without it. It never asks for a password.
chromium:
	@command -v $${CHROMIUM:-chromium} >/dev/null || command -v google-chrome >/dev/null || \
		$$([ $$(id -u) = 0 ] || echo sudo -n) sh -c 'apt-get update -qq && \
			apt-get install -qq --no-install-recommends chromium fonts-dejavu-core' >/dev/null || \
		echo "Chromium could not be installed; install it, or set CHROMIUM to its path"

demo: $(DEMO)/installed
	$(DEMO)/bin/serinus demo

lock: $(DEV)/bin/uv
	$(DEV)/bin/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--quiet --custom-compile-command "make lock" --output-file requirements.lock

$(DEV)/bin/uv: | $(DEV)/bin/pip
	$(DEV)/bin/pip install --quiet uv

$(DEV)/bin/pip $(DEMO)/bin/pip: %/bin/pip:
	$(PYTHON) -m venv $*

$(DEV)/locked: requirements.lock | $(DEV)/bin/pip
	$(DEV)/bin/pip install --quiet --requirement requirements.lock
	@touch $@

# A strict editable install links each file, so it is redone when the list of files changes.
$(DEV)/files: FORCE | $(DEV)/bin/pip
	@echo $(FILES) | cmp -s - $@ || echo $(FILES) > $@

$(DEV)/installed: $(DEV)/locked $(DEV)/files pyproject.toml build/linked
	$(DEV)/bin/pip install --quiet --no-deps --editable . --config-settings editable_mode=strict
	$(DEV)/bin/pip check
	@touch $@

# The links live in build/, so deleting that folder also calls for a new install.
build/linked:
	@mkdir -p build && touch $@

$(DEMO)/installed: pyproject.toml requirements.lock $(FILES) | $(DEMO)/bin/pip
	rm -rf build/lib  # setuptools would package files that have since been deleted
	$(DEMO)/bin/pip install --quiet --constraint requirements.lock .
	@touch $@
