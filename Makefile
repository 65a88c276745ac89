# make           the library, the command and the Python package, in build/
# make demo      fit, predict and score on a small generated example
# make test      the C, Python and command-line tests
# make lint      formatters, linters, types and layers
# make sanitize  the C and command-line tests under ASan and UBSan, on the system's BLAS
# make bench     Mercer beside its peers; BENCH= holds the arguments
# make deps      only the system packages for a build; each target above installs what it needs
BUILD ?= build
VENV ?= $(BUILD)/venv
PYTHON ?= python3
WERROR ?= OFF

export MERCER_BUILD := $(abspath $(BUILD))
export PATH := $(MERCER_BUILD):$(abspath $(VENV))/bin:$(PATH)
WITH_PACKAGE := PYTHONPATH="$(MERCER_BUILD)/python"
CONFIGURE := cmake -S . -G Ninja --log-level=WARNING -DMERCER_BUILD_TESTS=ON
CTEST := ctest --output-on-failure --no-tests=error --parallel 2

.PHONY: all configure demo test lint sanitize bench deps test-deps lint-deps clean
.NOTPARALLEL:

all: configure
	cmake --build $(BUILD) --target mercer_cli mercer_python

configure: deps $(VENV)/.has-build
	@$(CONFIGURE) -B $(BUILD) -DMERCER_WERROR=$(WERROR) -DMERCER_BUILD_PYTHON=ON \
	  -DPython_EXECUTABLE="$(abspath $(VENV))/bin/python"

demo: all
	@tools/demo.sh $(BUILD)/demo

test: test-deps configure $(VENV)/.has-test
	cmake --build $(BUILD)
	cd $(BUILD) && $(CTEST)
	$(WITH_PACKAGE) $(VENV)/bin/python -m pytest -q

lint: lint-deps configure $(VENV)/.has-lint
	@tools/lint.sh $(BUILD)

# Without WERROR: instrumented code draws false warnings from gcc.
sanitize: test-deps $(VENV)/.has-test
	@$(CONFIGURE) -B $(BUILD)/sanitize -DMERCER_SANITIZE=ON
	cmake --build $(BUILD)/sanitize
	cd $(BUILD)/sanitize && $(CTEST)
	MERCER_CLI="$(MERCER_BUILD)/sanitize/mercer" $(VENV)/bin/python -m pytest -q tests/cli \
		--ignore tests/cli/test_libsvm_python.py

bench: configure $(VENV)/.has-bench
	cmake --build $(BUILD)
	$(WITH_PACKAGE) $(VENV)/bin/python bench/run.py $(BENCH)

deps:
	@tools/deps.sh build

test-deps lint-deps: %-deps:
	@tools/deps.sh build $*

# Installs one of pyproject.toml's dependency groups.
$(VENV)/.has-%: pyproject.toml | deps
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check 'pip>=25.1'
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --group $*
	@touch $@

clean:
	rm -rf build
