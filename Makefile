# Each target installs what it needs into .venv, at the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
AXE := _build/axe/node_modules/axe-core/axe.min.js
# Tests run side by side, one to a core, so each should keep to one thread.
PYTEST := OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/python -m pytest

.PHONY: book serve site lab test test-all lint refresh pdf bench constraints clean

book: .venv/has-book
	$(BIN)/jupyter-book build . -W -n --keep-going

serve: book
	$(BIN)/python -m http.server --bind 127.0.0.1 --directory _build/html 8000

# The site as it is published: with Run, which needs npm, and with the PDF.
site: pdf
	@test -f _build/html/_static/python/worker.js || { echo "The site has no Run buttons: see above."; exit 1; }

lab: .venv/has-lab
	$(BIN)/jupyter lab chapters

test: .venv/has-test
	$(PYTEST) -n auto --nbval --nbval-current-env --doctest-modules \
		chapters assignments mlcore \
		publish/links.py publish/source_links.py publish/entries.py publish/guides.py \
		tests/unit tests/derivations tests/book tests/course

# Also needs the programs that .ci/run installs.
test-all: test site .venv/has-lab $(AXE)
	$(PYTEST) -n 2 --dist loadgroup tests/browser
	$(PYTEST) -n 2 --dist loadfile tests/sandbox tests/install

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

refresh: .venv/has-test
	$(BIN)/python -m publish.notebooks

pdf: book .venv/has-browser
	$(BIN)/python -m publish.pdf

# glum is compiled on the way, and needs jemalloc: see docs/performance.md.
bench: .venv/has-bench
	LD_PRELOAD=libjemalloc.so.2 $(BIN)/python -m benchmarks.fits $(ROWS)

# Needs uv, which can resolve for every platform at once.
constraints:
	uv pip compile pyproject.toml --universal --all-extras --python-version 3.15 \
		--upgrade --prerelease disallow --no-annotate --no-header --quiet -o constraints.txt

clean:
	rm -rf _build

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/python
	@$(BIN)/python -c 'import sys; sys.exit(sys.version_info < (3, 15) and "Python 3.15 or later is needed: delete .venv, and try make PYTHON=python3.15")'
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[$*]'
	touch $@

$(AXE):
	npm install --prefix _build/axe --ignore-scripts --no-audit --no-fund axe-core@4.14.2

.NOTPARALLEL:
