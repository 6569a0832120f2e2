# make            the program and the libraries, in build/
# make demo       build, then show the main job
# make test       build, then run every test (or some: TESTS='window shell')
# make bench      time cql beside DuckDB and Polars (ROWS=N, SECTIONS='peers memory')
# make parquet, kafka, python, flink   the optional parts
# make lint, format, install, uninstall, deb, dist, clean
#
# Only demo, test and the optional parts install missing packages.

BUILD ?= build
CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)
OBJCOPY ?= objcopy
LEMON ?= lemon
WARNINGS = -Wall -Wextra
# One set of objects serves the program and both libraries. Without interposition,
# position-independent code is inlined and called just as a program's own code is.
BASE_FLAGS = -I. -I$(BUILD) -D_GNU_SOURCE -pthread -fno-strict-aliasing -fno-math-errno \
	-ffp-contract=off -fPIC -fno-semantic-interposition -MMD -MP $(CPPFLAGS)
LIBS = -lcsv -lsqlite3 -lpcre2-8 -lz -lisal -lsimdjson -lcctz -lutf8proc -lmd -lstdc++ -lm -pthread

VERSION := $(shell sed -n 's/^.define CQL_VERSION "\(.*\)".*/\1/p' engine/cql.h)
SONAME = libcql.so.0

FOLDERS = core brooklet windows relops io checkpoint parser functions planner engine
SOURCES = $(wildcard $(foreach f,$(FOLDERS),$f/*.c $f/*/*.c $f/*.cc $f/*/*.cc))
GRAMMARS = $(wildcard parser/*.y parser/*/*.y)
PARSERS = $(GRAMMARS:%.y=$(BUILD)/%.c)
OBJECTS = $(patsubst %,$(BUILD)/%.o,$(basename $(SOURCES) $(GRAMMARS)))
SHELL_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(wildcard shell/*.c shell/*/*.c))

# Tests are tests/*/test_*.c, on cmocka, or test_*.sh or test_*.py. Any other C file in a folder of
# tests is linked into that folder's tests; those in tests/support/ into any that needs them.
TEST_SOURCES = $(wildcard tests/*/test_*.c)
TEST_PROGRAMS = $(TEST_SOURCES:%.c=$(BUILD)/%)
ALL_TESTS = $(TEST_PROGRAMS) $(wildcard tests/*/test_*.sh tests/*/test_*.py)
CHOSEN_TESTS = $(if $(TESTS),$(sort $(foreach t,$(ALL_TESTS),$(foreach word,$(TESTS), \
	$(if $(findstring $(word),$(t:$(BUILD)/%=%)),$t)))),$(ALL_TESTS))
test_helpers = $(patsubst %.c,$(BUILD)/%.o,$(filter-out $(TEST_SOURCES), \
	$(wildcard tests/$(dir $1)*.c)))

# The one-command targets use every core, unless told otherwise.
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc)) --no-print-directory

# Commands are shown in full with V=1.
say = $(if $(V),,@echo '  $1 $@';)

.DELETE_ON_ERROR:
.SECONDEXPANSION:
.PHONY: all objects demo test check bench lint format clean

all: $(BUILD)/cql $(BUILD)/libcql.a $(BUILD)/libcql.so

objects: $(OBJECTS) $(SHELL_OBJECTS)

$(BUILD)/cql: $(SHELL_OBJECTS) $(BUILD)/internal.a
	$(call say,link) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) -ledit

# Every symbol is visible in this archive, which the tests link.
$(BUILD)/internal.a: $(OBJECTS)
	$(call say,ar  ) $(RM) $@ && $(AR) rcs $@ $^

# One object in which only cql_* is global, so that no internal name can clash with a host's.
$(BUILD)/libcql.a: $(OBJECTS)
	$(call say,ar  ) $(CC) -r -nostdlib -Wl,--force-group-allocation -o $(@:.a=.o) $^ && \
		$(OBJCOPY) --wildcard --keep-global-symbol='cql_*' $(@:.a=.o) && \
		$(RM) $@ && $(AR) rcs $@ $(@:.a=.o)

$(BUILD)/$(SONAME): $(OBJECTS) packaging/libcql.map
	$(call say,link) $(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) \
		-Wl,--version-script=packaging/libcql.map -o $@ $(OBJECTS) $(LIBS)

$(BUILD)/libcql.so: $(BUILD)/$(SONAME)
	@ln -sf $(SONAME) $@

$(BUILD)/%.o: %.c | $(PARSERS)
	@mkdir -p $(@D)
	$(call say,cc  ) $(CC) -std=c11 $(BASE_FLAGS) $(WARNINGS) $(CFLAGS) -c -o $@ $<

# GCC makes the tables of C++ templates "unique" symbols, which objcopy cannot make local.
NO_UNIQUE = $(shell $(CXX) -fno-gnu-unique -E -x c++ /dev/null >/dev/null 2>&1 && echo -fno-gnu-unique)

$(BUILD)/%.o: %.cc
	@mkdir -p $(@D)
	$(call say,c++ ) $(CXX) -std=c++17 -fno-exceptions -fno-rtti $(BASE_FLAGS) $(WARNINGS) \
		$(NO_UNIQUE) $(CXXFLAGS) -c -o $@ $<

$(BUILD)/parser/%.c: parser/%.y
	@mkdir -p $(@D)
	$(call say,gen ) $(LEMON) -c -q -d$(@D) $<

$(PARSERS:.c=.o): %.o: %.c | $(PARSERS)
	$(call say,cc  ) $(CC) -std=c11 $(BASE_FLAGS) $(CFLAGS) -c -o $@ $<

$(BUILD)/tests/support.a: $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
	$(call say,ar  ) $(RM) $@ && $(AR) rcs $@ $^

$(TEST_PROGRAMS): $(BUILD)/tests/%: $(BUILD)/tests/%.o $$(call test_helpers,$$*) \
		$(BUILD)/tests/support.a $(BUILD)/internal.a
	$(call say,link) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) -lcmocka

demo:
	@packaging/dependencies.sh build
	@$(MAKE) $(JOBS) $(BUILD)/cql
	@PATH="$(abspath $(BUILD)):$$PATH" packaging/demo.sh

test:
	@packaging/dependencies.sh build test
	@$(MAKE) $(JOBS) check

# As test, without looking at what is installed.
check: all $(CHOSEN_TESTS)
	@BUILD='$(BUILD)' CQL='$(abspath $(BUILD))/cql' CC='$(CC)' CFLAGS='$(CFLAGS)' \
		$(TEST_PREFIX) tests/run.sh $(CHOSEN_TESTS)

$(BUILD)/bench/%: bench/%.c
	@mkdir -p $(@D)
	$(call say,cc  ) $(CC) -std=c11 -D_GNU_SOURCE $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $< -lm

bench: $(BUILD)/cql $(BUILD)/bench/generate $(BUILD)/bench/watch
	@PYTHONPATH=flink python3 -B bench/run.py --build $(BUILD) $(if $(ROWS),--rows $(ROWS)) $(SECTIONS)

# `make lint` checks everything; `make lint FILES='core/a.c core/a.h'` checks some.
FILES = $(wildcard $(foreach f,$(FOLDERS) shell tests bench examples, \
	$f/*.[ch] $f/*/*.[ch] $f/*.cc $f/*/*.cc))

lint: $(patsubst %,tidy/%,$(filter %.c %.cc,$(FILES)))
	@clang-format --dry-run --Werror $(FILES)

tidy/%: $(PARSERS)
	@clang-tidy --quiet $* -- $(if $(filter %.cc,$*),-std=c++17,-std=c11) -I. -Iengine -I$(BUILD) \
		-D_GNU_SOURCE -fno-caret-diagnostics $(WARNINGS)

format:
	@clang-format -i $(filter %.c %.h %.cc,$(FILES))

clean:
	$(RM) -r $(BUILD)

include packaging/install.mk
-include $(wildcard modules/*/part.mk python/part.mk flink/part.mk)
-include tests/fuzz/fuzz.mk
-include $(wildcard $(OBJECTS:.o=.d) $(SHELL_OBJECTS:.o=.d) $(BUILD)/tests/*/*.d)
