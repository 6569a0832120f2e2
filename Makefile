BUILD ?= build
CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)
WARNINGS = -Wall -Wextra
BASE_FLAGS = -I. -I$(BUILD) -D_GNU_SOURCE -pthread -fno-strict-aliasing -fno-math-errno \
	-ffp-contract=off -MMD -MP
LIBS = -lcsv -lsqlite3 -lpcre2-8 -lz -lm -pthread

FOLDERS = core brooklet windows relops io parser functions planner engine
SOURCES = $(wildcard $(FOLDERS:%=%/*.c) $(FOLDERS:%=%/*/*.c) $(FOLDERS:%=%/*.cc) $(FOLDERS:%=%/*/*.cc))
GRAMMARS = $(wildcard parser/*.y)
OBJECTS = $(patsubst %,$(BUILD)/%.o,$(basename $(SOURCES) $(GRAMMARS)))
SHELL_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(wildcard shell/*.c))
UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all test lint format clean

all: $(BUILD)/cql

$(BUILD)/cql: $(SHELL_OBJECTS) $(BUILD)/internal.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) -ledit

$(BUILD)/internal.a: $(OBJECTS)
	$(RM) $@ && $(AR) rcs $@ $^

$(BUILD)/%.o: %.c | $(GRAMMARS:%.y=$(BUILD)/%.c)
	@mkdir -p $(@D)
	$(CC) -std=c11 $(BASE_FLAGS) $(WARNINGS) $(CFLAGS) -c -o $@ $<

$(BUILD)/%.o: %.cc
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -fno-exceptions -fno-rtti $(BASE_FLAGS) $(WARNINGS) $(CXXFLAGS) -c -o $@ $<

$(BUILD)/parser/%.c: parser/%.y
	@mkdir -p $(@D)
	lemon -q -T/usr/share/lemon/lempar.c -d$(@D) $<

$(GRAMMARS:%.y=$(BUILD)/%.o): %.o: %.c
	$(CC) -std=c11 $(BASE_FLAGS) $(CFLAGS) -c -o $@ $<

$(BUILD)/tests/unit/test_%: $(BUILD)/tests/unit/test_%.o $(BUILD)/internal.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) -lcmocka

test: $(UNIT_TESTS)
	@set -e; for t in $(UNIT_TESTS); do $$t; done

# `make lint` checks everything; `make lint FILES='core/a.c core/a.h'` checks some.
FILES = $(shell find $(wildcard $(FOLDERS) shell tests bench examples) \
	-name '*.[ch]' -o -name '*.cc')
TIDY = $(patsubst %,tidy/%,$(filter %.c %.cc,$(FILES)))

lint: $(TIDY)
	clang-format --dry-run --Werror $(FILES)

tidy/%: $(GRAMMARS:%.y=$(BUILD)/%.c)
	@clang-tidy --quiet $* -- $(if $(filter %.cc,$*),-std=c++17,-std=c11) -I. -Iengine -I$(BUILD) \
		-D_GNU_SOURCE -fno-caret-diagnostics $(WARNINGS)

format:
	clang-format -i $(FILES)

clean:
	$(RM) -r $(BUILD)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
