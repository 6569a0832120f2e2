# The job and the library for Apache Flink; part of the top Makefile.
#
# make flink        get a JDK and Flink, and build build/cql-flink.jar
# make flink-demo   run a query on a local cluster
# make flink-test   the tests that need a cluster

FLINK_VERSION = 2.1.0
FLINK_HOME ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/cql/flink-$(FLINK_VERSION)
JDK = $(or $(JAVA_HOME),$(patsubst %/bin/javac,%,$(realpath $(shell command -v javac))))
JAVAC = $(JDK)/bin/javac --release 17 -proc:none -encoding UTF-8 -Xlint:all -Werror
FLINK_JARS = $(shell ls $(patsubst %,'$(FLINK_HOME)'/lib/flink-%-[0-9]*.jar, \
	dist connector-files table-api-java-uber) | paste -sd :)

FLINK_JAR = $(BUILD)/cql-flink.jar
FLINK_JAVA_FILES = $(wildcard flink/src/cql/flink/*.java)
FLINK_C_FILES = $(wildcard flink/native/*.[ch])
FLINK_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(filter %.c,$(FLINK_C_FILES)))
FLINK_TIDY = $(patsubst %,tidy/%,$(filter %.c,$(FLINK_C_FILES)))
FLINK_PYTHON = env FLINK_HOME='$(FLINK_HOME)' CQL='$(abspath $(BUILD))/cql' \
	PYTHONPATH=flink:tests/support python3 -B

.PHONY: flink flink-demo flink-test

flink:
	@packaging/dependencies.sh build flink
	@ls '$(FLINK_HOME)'/lib/flink-dist-*.jar >/dev/null 2>&1 || \
		flink/install.sh '$(FLINK_HOME)' $(FLINK_VERSION)
	@$(MAKE) $(JOBS) $(BUILD)/cql $(FLINK_JAR)

flink-demo: flink
	@$(FLINK_PYTHON) flink/demo.py

# CASES chooses some, as in CASES=Streams.
flink-test: flink
	@$(MAKE) $(JOBS) $(BUILD)/flink/tests.jar
	@$(FLINK_PYTHON) tests/flink/on_cluster.py $(CASES)

$(FLINK_OBJECTS) $(FLINK_TIDY): private WARNINGS += -isystem $(JDK)/include \
	-isystem $(JDK)/include/linux

# The library is inside it, and only the native methods can be seen from outside.
$(BUILD)/flink/libcql-flink.so: $(FLINK_OBJECTS) $(OBJECTS) flink/native/native.map
	$(call say,link) $(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,--strip-debug \
		-Wl,--version-script=flink/native/native.map -o $@ $(filter %.o,$^) $(LIBS)

# Compiles the prerequisites' Java, and packs it with their native library. $1 is the main class.
define pack_jar
	$(call say,jar ) $(RM) -r $@.files && mkdir -p $@.files/cql/flink && \
		$(JAVAC) -cp '$(FLINK_JARS)' -d $@.files $(filter %.java,$^) && \
		cp $(filter %.so,$^) $@.files/cql/flink && \
		$(JDK)/bin/jar --create --file $@ --main-class $1 -C $@.files . && $(RM) -r $@.files
endef

$(FLINK_JAR): $(FLINK_JAVA_FILES) $(BUILD)/flink/libcql-flink.so
	$(call pack_jar,cql.flink.Job)

$(BUILD)/flink/tests.jar: $(FLINK_JAVA_FILES) $(wildcard tests/flink/*.java examples/*.java) \
		$(BUILD)/flink/libcql-flink.so
	$(call pack_jar,RowsJob)

$(BUILD)/flink/bench.jar: $(FLINK_JAVA_FILES) $(wildcard bench/*.java) \
		$(BUILD)/flink/libcql-flink.so
	$(call pack_jar,FlinkSql)

ifneq ($(wildcard $(FLINK_JAR)),)
bench: $(FLINK_JAR) $(BUILD)/flink/bench.jar
bench: export FLINK_HOME := $(FLINK_HOME)
endif

# javac is the linter for Java, whose records clang-format 14 cannot read.
ifeq ($(origin FILES),file)
FILES += $(FLINK_C_FILES)
lint: $(FLINK_TIDY)
endif

-include $(wildcard $(FLINK_OBJECTS:.o=.d))
