PYTHON ?= python3
EXTRAS ?= dev
JOBS ?= 2
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
READY := .venv/.installed-$(EXTRAS)
RENDER := "$(BIN)/jupyter-book" build book --all --warningiserror --nitpick --keep-going --quiet

.PHONY: book test lab validate stale benchmark install clean

book: $(READY)
	"$(BIN)/pytest" --nbmake book --only-stale -n $(JOBS) -v
	$(RENDER)
	@echo "Open $(CURDIR)/book/_build/html/index.html"

test: export TDTUTOR_OFFLINE = 1
test: $(READY)
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	"$(BIN)/pytest" tests --ignore tests/browser -n $(JOBS)
	"$(BIN)/pytest" --nbmake book -n $(JOBS) -v --durations 0
	$(RENDER)
	"$(BIN)/pytest" tests/browser -n $(JOBS)

lab: $(READY)
	"$(BIN)/python" book/_ext/lab.py $(LAB_OPTIONS)

STUDIES ?= $(filter-out %/stale.py %/workers.py,$(wildcard validation/*.py))
validate: stale
	for study in $(STUDIES); do echo "== $$study"; "$(BIN)/python" $$study || exit; done
	"$(BIN)/python" validation/stale.py

stale: $(READY)
	"$(BIN)/python" validation/stale.py

benchmark: $(READY) .venv/peers
	for script in benchmarks/*.py; do echo "== $$script"; "$(BIN)/python" $$script || exit; done

# PyCS3 installs packages named tests, docs and venv, so it gets a folder of its own.
.venv/peers: | $(READY)
	"$(BIN)/python" -m pip install --constraint constraints.txt --target $@ pycs3

install: $(READY)

clean:
	rm -rf book/_build

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit("tdtutor needs Python 3.11 or later: make PYTHON=python3.12" if sys.version_info < (3, 11) else 0)'
	test -x "$(BIN)/pip" || $(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install --constraint constraints.txt --editable ".[$(EXTRAS)]"
	touch $@
