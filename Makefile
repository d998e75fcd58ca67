PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
DEMO := .kbc-iac/demo
CONDA ?= $(firstword $(foreach name,micromamba mamba conda,$(shell command -v $(name))))
LINTERS := $(CURDIR)/.venv/linters
ACT := $(CURDIR)/.venv/act

unexport PYTHONDONTWRITEBYTECODE # or each process that a test starts compiles the source again

.PHONY: setup test test-oldest test-newest test-workflows lint lint-workflows demo

setup: $(READY)

$(READY): pyproject.toml uv.lock
	test -x $(BIN)/uv || ($(PYTHON) -m venv .venv && $(BIN)/python -m pip install --quiet "uv>=0.8")
	$(BIN)/uv sync --quiet --locked --inexact --compile-bytecode --python $(BIN)/python
	touch $@

test: $(READY)
	$(BIN)/pytest --numprocesses auto --dist worksteal --quiet

test-oldest test-newest: test-%: $(READY)
	CONDA="$(CONDA)" bash .ci/test-versions $*

test-workflows: $(READY) $(ACT)/bin/act
	PATH="$(ACT)/bin:$$PATH" bash .ci/test-workflows

# On a copy, so that it starts from an empty sandbox each time. The passwords are dummies that only the sandbox sees.
demo: $(READY)
	rm -rf $(DEMO) && mkdir -p $(dir $(DEMO)) && cp -R projects/shop $(DEMO) && rm -rf $(DEMO)/.kbc-iac
	KBC_SECRET_DB_PASSWORD=demo KBC_SECRET_REPORTS_PASSWORD=demo \
		$(BIN)/kbc-iac apply $(DEMO) --env local --auto-approve | tail -n 1 | grep "Apply complete"
	sed 's/AS "orders"/AS "order_count"/' projects/shop/transformations/revenue.sql >$(DEMO)/transformations/revenue.sql
	$(BIN)/kbc-iac plan $(DEMO) --env local

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-workflows: $(READY) $(LINTERS)/bin/actionlint
	PATH="$(CURDIR)/$(BIN):$(LINTERS)/bin:$$PATH" bash .ci/lint-workflows

from_conda_forge = $(or $(CONDA),$(error $(@F) comes from conda-forge: install micromamba, mamba or conda)) \
	create --yes --quiet --override-channels --channel conda-forge

$(LINTERS)/bin/actionlint: | $(READY)
	$(from_conda_forge) --prefix $(LINTERS) actionlint shellcheck

$(ACT)/bin/act: | $(READY)
	$(from_conda_forge) --prefix $(ACT) act=0.2.87
