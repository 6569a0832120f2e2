# make parquet: the module for Parquet and Arrow files, and its worker; part of the top Makefile.
# Arrow's library is installed in ARROW_PREFIX, unless it is there, and is loaded from there.

ARROW_PACKAGE = libparquet=25
ARROW_PREFIX ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/cql/$(subst =,-,$(ARROW_PACKAGE))
ARROW_LIBRARY = $(abspath $(ARROW_PREFIX))/lib/libparquet.so

PARQUET_FILES = $(wildcard modules/parquet/*.cc modules/parquet/*.h)
PARQUET_PARTS = cql-parquet.so cql-parquet-worker
PARQUET_SHARED = channel wire
PARQUET_WORKER = worker read write flat ipc parquet plain snappy
PARQUET_FLAGS = -std=c++20 -I. -pthread $(WARNINGS)
parquet_objects = $(patsubst %,$(BUILD)/modules/parquet/$1%.o,$(PARQUET_SHARED) $2)

.PHONY: parquet install-parquet uninstall-parquet lint-parquet

parquet:
	@$(MAKE) $(JOBS) $(BUILD)/cql $(PARQUET_PARTS:%=$(BUILD)/%)

$(ARROW_LIBRARY):
	@modules/parquet/library.sh '$(abspath $(ARROW_PREFIX))' $(ARROW_PACKAGE)

$(BUILD)/modules/parquet/%.o: modules/parquet/%.cc
	@mkdir -p $(@D)
	$(call say,c++ ) $(CXX) $(PARQUET_FLAGS) -MMD -MP -fPIC -fvisibility=hidden $(CXXFLAGS) \
		-c -o $@ $<

$(BUILD)/cql-parquet.so: $(call parquet_objects,,module)
	$(call say,link) $(CXX) $(CXXFLAGS) $(LDFLAGS) -shared -o $@ $^

# The worker runs on the library's own C++ runtime, so the flags of cql's build are not for it.
$(BUILD)/modules/parquet/worker/%.o: modules/parquet/%.cc | $(ARROW_LIBRARY)
	@mkdir -p $(@D)
	$(call say,c++ ) $(CXX) $(PARQUET_FLAGS) -MMD -MP -isystem '$(ARROW_PREFIX)/include' -O2 \
		-DNDEBUG -c -o $@ $<

$(BUILD)/cql-parquet-worker: $(call parquet_objects,worker/,$(PARQUET_WORKER)) $(ARROW_LIBRARY)
	$(call say,link) $(CXX) -pthread -o $@ $(filter %.o,$^) -L'$(dir $(ARROW_LIBRARY))' \
		-Wl,--disable-new-dtags,-rpath,'$(dir $(ARROW_LIBRARY))' -lparquet -larrow

# A Debian package leaves the module out, since it would lack the library.
deb: export WITHOUT_PARQUET = yes
install: install-parquet
install-parquet:
	$(if $(WITHOUT_PARQUET),,$(if $(wildcard $(BUILD)/cql-parquet-worker), \
		install -D -m 755 -t '$(DESTDIR)$(LIBDIR)/cql' $(PARQUET_PARTS:%=$(BUILD)/%)))

uninstall: uninstall-parquet
uninstall-parquet:
	$(RM) $(PARQUET_PARTS:%='$(DESTDIR)$(LIBDIR)/cql/%')

# Arrow's headers take clang-tidy minutes, so it sees only the code that cql itself loads.
ifeq ($(origin FILES),file)
lint: lint-parquet
endif
lint-parquet: $(patsubst %,tidy/modules/parquet/%.cc,$(PARQUET_SHARED) module)
	@clang-format --dry-run --Werror $(PARQUET_FILES)

-include $(wildcard $(BUILD)/modules/parquet/*.d $(BUILD)/modules/parquet/worker/*.d)
