PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint typecheck record bench package

$(VENV)/.run: setup.cfg
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.run
	$(BIN)/pip install --quiet --editable '.[train,test]'
	touch $@

demo: $(VENV)/.run
	$(BIN)/lanwarden demo

test: $(VENV)/.dev
	$(BIN)/pytest

lint: $(VENV)/.dev typecheck
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy cannot follow package_dir, so it reads the three folders linked into their installed shape.
typecheck: $(VENV)/.dev
	mkdir -p build/typecheck && rm -rf build/typecheck/lanwarden
	cp -rs $(CURDIR)/app build/typecheck/lanwarden
	ln -s $(CURDIR)/model $(CURDIR)/web build/typecheck/lanwarden/
	MYPYPATH=build/typecheck $(BIN)/mypy -p lanwarden -p lab -p package

record: $(VENV)/.run
	$(BIN)/python -m lab.record recordings

bench: $(VENV)/.run
	$(BIN)/python -m lab.bench $(CAPTURE) $(RULES) $(if $(ROUTER_PYTHON),--router-python $(ROUTER_PYTHON))

package: $(VENV)/.run
	$(BIN)/python -m package dist
