# make kafka: installs librdkafka and kcat, and builds the module and the tests' mock cluster.

KAFKA_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(wildcard modules/kafka/*.c))

.PHONY: kafka install-kafka uninstall-kafka lint-kafka

kafka:
	@packaging/dependencies.sh build kafka
	@$(MAKE) $(JOBS) $(BUILD)/cql $(BUILD)/cql-kafka.so $(BUILD)/kafka-mock

$(KAFKA_OBJECTS): BASE_FLAGS += -fvisibility=hidden

$(BUILD)/cql-kafka.so: $(KAFKA_OBJECTS)
	$(call say,link) $(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $^ -lrdkafka -pthread

$(BUILD)/kafka-mock: $(BUILD)/tests/kafka/mock.o
	$(call say,link) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lrdkafka

# Once the module has been built, it is kept up to date and installed with the rest.
ifneq ($(wildcard $(BUILD)/cql-kafka.so),)
all: $(BUILD)/cql-kafka.so
check bench: $(BUILD)/cql-kafka.so $(BUILD)/kafka-mock
install: install-kafka
endif

install-kafka: $(BUILD)/cql-kafka.so
	install -D -m 644 -t '$(DESTDIR)$(LIBDIR)/cql' $<

uninstall: uninstall-kafka
uninstall-kafka:
	$(RM) '$(DESTDIR)$(LIBDIR)/cql/cql-kafka.so'

ifeq ($(origin FILES),file)
lint: lint-kafka
endif
lint-kafka: $(patsubst %,tidy/%,$(wildcard modules/kafka/*.c))
	@clang-format --dry-run --Werror $(wildcard modules/kafka/*.[ch])

-include $(wildcard $(KAFKA_OBJECTS:.o=.d))
