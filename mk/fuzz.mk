# SPDX-License-Identifier: GPL-2.0-or-later
# libFuzzer targets for our parsers, under ASan and UBSan. They get a build of their own, by clang.

.PHONY: fuzz fuzz-replay fuzz-programs fuzzers

FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= $(basename $(notdir $(wildcard tests/fuzz/targets/*.c)))

fuzz: fuzz-programs ## fuzz each parser for FUZZ_SECONDS; FUZZ_TARGETS picks some
	@NSDUMP_BUILD=$(abspath $(O)) tests/fuzz/run $(FUZZ_SECONDS) $(FUZZ_TARGETS)

fuzz-replay: fuzz-programs ## only run the inputs that once broke a parser
	@NSDUMP_BUILD=$(abspath $(O)) tests/fuzz/run 0 $(FUZZ_TARGETS)

fuzz-programs:
	@scripts/deps full
	@$(BUILD) $(O)/tests/import/play
	@$(BUILD) fuzzers O=$(O)/fuzz CC=clang SANITIZE=1 WERROR= CFLAGS='-O1 -g -fsanitize=fuzzer-no-link'

fuzzers: $(FUZZ_TARGETS:%=$(O)/tests/fuzz/%)

$(O)/tests/fuzz/%: $(O)/obj/tests/fuzz/targets/%.o $(O)/obj/tests/fuzz/fuzz.o $(ARCHIVE)
	$(LINK) -fsanitize=fuzzer $(NSD_LIBS)

-include $(wildcard $(O)/obj/tests/fuzz/targets/*.d)
