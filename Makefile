# `make demo` and `make test` need only Python 3.11 or later: they install the rest into .venv.
PYTHON ?= python3
BIN := .venv/bin
KAFKA_PORT ?= 19092
DEMO := $(BIN)/monitor demo $(if $(DATA),"$(DATA)")

.PHONY: demo test lint reference benchmarks clean

demo: .venv/with-base ## DATA=folder uses its train.jsonl and test.jsonl; KAFKA=1 streams through a local broker
ifeq ($(KAFKA),1)
	@folder=$$(mktemp -d); \
	echo "Starting Kafka; its log is $$folder/log" >&2; \
	deploy/kafka/run $(KAFKA_PORT) "$$folder/data" >"$$folder/log" 2>&1 & broker=$$!; \
	trap 'kill $$broker 2>/dev/null; wait; rm -rf "$$folder"' EXIT; trap : INT TERM; \
	until $(BIN)/python -c 'import socket; socket.create_connection(("127.0.0.1", $(KAFKA_PORT)))' 2>/dev/null; do \
		kill -0 $$broker 2>/dev/null || { cat "$$folder/log" >&2; exit 1; }; sleep 1; \
	done; \
	$(DEMO) --kafka 127.0.0.1:$(KAFKA_PORT)
else
	@$(DEMO)
endif

test: .venv/with-test ## SERVERS=1 adds the tests on Kafka, PostgreSQL, Prometheus and Chromium
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(if $(filter 1,$(SERVERS)),--servers)

lint: .venv/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: .venv/with-base ## writes docs/cli.md and docs/settings.md from the code
	$(BIN)/python -m docs.reference

benchmarks: .venv/with-benchmarks .venv/with-test .venv/with-vision
	$(BIN)/python -m benchmarks

clean:
	rm -rf .venv build dist

$(BIN)/python:
	$(PYTHON) -m venv .venv

# `make .venv/with-vision` installs the extra of that name.
.venv/with-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".$(if $(filter base,$*),,[$*])"
	@touch $@
