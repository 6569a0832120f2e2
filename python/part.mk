# The Python package; part of the top Makefile.
#
# make python       get a Python that has the Arrow libraries, and build the package for it
# make python-test  its tests, and then pip's build from a fresh clone

ARROW_ENVIRONMENT = $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/cql-arrow-python
ARROW_PYTHON ?= $(ARROW_ENVIRONMENT)/bin/python
export ARROW_PYTHON
ARROW_PACKAGES = python=3.11 pip pyarrow polars python-duckdb pandas matplotlib-base

# The stable ABI makes the headers of any Python from 3.10 on as good as another's.
PYTHON_INCLUDE ?= $(shell $(or $(wildcard $(ARROW_PYTHON)),$(wildcard /usr/bin/python3),python3) \
	-c 'import sysconfig; print(sysconfig.get_path("include"))')

PYTHON_PACKAGE = $(BUILD)/python/cql
PYTHON_MODULES = $$(ls -d $(BUILD)/cql-*.so $(BUILD)/cql-*-worker 2>/dev/null)
PYTHON_C_FILES = $(wildcard python/native/*.[ch])
PYTHON_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(filter %.c,$(PYTHON_C_FILES)))
PYTHON_TIDY = $(patsubst %,tidy/%,$(filter %.c,$(PYTHON_C_FILES)))

.PHONY: python python-package python-test

python:
	@[ -x '$(ARROW_PYTHON)' ] || $(MAKE) --no-print-directory $(ARROW_PYTHON)
	@packaging/dependencies.sh build
	@$(MAKE) $(JOBS) python-package
	@echo 'Try it: PYTHONPATH=$(BUILD)/python $(ARROW_PYTHON)'

$(ARROW_ENVIRONMENT)/bin/python:
	@conda=$$(command -v micromamba || command -v mamba || command -v conda) || { \
		echo 'Install micromamba, or set ARROW_PYTHON to a Python with: $(ARROW_PACKAGES)'; exit 1; }; \
		"$$conda" create -q -y -p $(ARROW_ENVIRONMENT) --override-channels -c conda-forge \
		$(ARROW_PACKAGES)

python-test: python
	@$(MAKE) $(JOBS) check TESTS=python/
	@BUILD='$(BUILD)' PYTHONPATH=tests/support python3 -B tests/python/from_git.py

$(PYTHON_OBJECTS) $(PYTHON_TIDY): private WARNINGS += -isystem $(PYTHON_INCLUDE)

# The library is inside it, and only the module's entry can be seen from outside.
$(BUILD)/python/_native.abi3.so: $(PYTHON_OBJECTS) $(OBJECTS) python/native/native.map
	$(call say,link) $(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,--strip-debug \
		-Wl,--version-script=python/native/native.map -o $@ $(filter %.o,$^) $(LIBS)

# The optional modules that have been built go along: the library looks for them beside itself.
# A file that is up to date is left alone, since a test may be using it.
python-package: $(BUILD)/python/_native.abi3.so
	@mkdir -p $(PYTHON_PACKAGE)
	@set -- $< python/cql/*.py* python/cql/py.typed $(PYTHON_MODULES); \
		for file in $(PYTHON_PACKAGE)/*; do \
			case "$$* " in *"/$${file##*/} "*) ;; *) $(RM) -r "$$file" ;; esac; done; \
		for file; do install -C -m $$(stat -c %a $$file) $$file $(PYTHON_PACKAGE) || exit; done

# Python cannot load what is built with a sanitizer, so its tests are then skipped.
ifneq ($(and $(wildcard $(ARROW_PYTHON)),$(if $(findstring -fsanitize,$(CFLAGS)),,plain)),)
check bench: python-package
endif

ifeq ($(origin FILES),file)
FILES += $(PYTHON_C_FILES)
lint: $(PYTHON_TIDY)
endif

-include $(wildcard $(PYTHON_OBJECTS:.o=.d))
