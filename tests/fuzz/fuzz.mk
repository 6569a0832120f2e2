# make fuzz       run each libFuzzer target for FUZZ_SECONDS (or some: TARGETS='csv number')
#
# It needs clang and libclang-rt-dev. What a target finds is written to tests/fuzz/kept/TARGET/,
# where `make test` replays it; the corpus that it grows stays in the build folder.

TARGETS ?= query csv json log number timestamp sawzall streamit
FUZZ_SECONDS ?= 600
# An empty list is a null pointer, to which loops add 0. GCC and C++ allow that.
FUZZ_FLAGS = -O1 -g -fsanitize=address,undefined -fno-sanitize=pointer-overflow \
	-fno-sanitize-recover=all
FUZZ_BUILD = $(BUILD)/fuzz

.PHONY: fuzz fuzzers

fuzzers:
	@$(MAKE) $(JOBS) BUILD=$(FUZZ_BUILD) CC=clang CXX=clang++ \
		CFLAGS='$(FUZZ_FLAGS) -fsanitize=fuzzer-no-link' $(TARGETS:%=$(FUZZ_BUILD)/fuzz-%)

$(BUILD)/fuzz-%: $(BUILD)/tests/fuzz/%.o $(BUILD)/tests/fuzz/scanners.o $(BUILD)/internal.a
	$(call say,link) $(CXX) $(FUZZ_FLAGS) -fsanitize=fuzzer $(LDFLAGS) \
		-Wl,--defsym=LLVMFuzzerTestOneInput=fuzz_$* -o $@ $^ $(LIBS)

fuzz: fuzzers
	@set -e; for target in $(TARGETS); do \
		mkdir -p $(FUZZ_BUILD)/corpus/$$target; \
		$(FUZZ_BUILD)/fuzz-$$target -max_total_time=$(FUZZ_SECONDS) -max_len=2048 -timeout=10 \
			-artifact_prefix=tests/fuzz/kept/$$target/ \
			$(FUZZ_BUILD)/corpus/$$target tests/fuzz/kept/$$target; \
	done
