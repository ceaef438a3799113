# SPDX-License-Identifier: GPL-2.0-or-later
# The benchmark. docs/performance.md has its method and figures.

.PHONY: bench bench-programs

BENCH := $(O)/tests/bench
BENCH_PROGRAMS := $(patsubst %.c,$(O)/%,$(wildcard tests/bench/*.c tests/bench/peers/*.c))
BENCH_PROGRAMS := $(BENCH_PROGRAMS:.bpf=.bpf.o)

bench: ## measure us against our peers; ROWS="snapshot scale" picks rows
	@scripts/deps bench
	@$(MAKE) --no-print-directory bench-programs
	@NSDUMP_BUILD=$(O) tests/bench/run $(ROWS)

bench-programs: tools test-programs $(BENCH_PROGRAMS)

$(BENCH)/%: $(O)/obj/tests/bench/%.o $(ARCHIVE)
	$(LINK) $(NSD_LIBS) $(BENCH_LIBS)

# Static where that is quicker to start, and so fairer to a peer or kinder to a measurement.
$(BENCH)/measure $(BENCH)/load $(BENCH)/peers/proc: NSD_LIBS :=
$(BENCH)/measure $(BENCH)/load $(BENCH)/peers/proc: BENCH_LIBS := -static
$(BENCH)/peers/iterator: NSD_LIBS := -lbpf
$(BENCH)/translate: BENCH_LIBS := -Wl,--wrap=malloc,--wrap=calloc,--wrap=reallocarray
$(O)/obj/tests/bench/load.o: NSD_CFLAGS += -fno-omit-frame-pointer

$(BENCH)/peers/%.bpf.o: tests/bench/peers/%.bpf.c tests/bench/peers/row.h tools/ebpf/kernel.bpf.h
	$(call say,BPF) $(CLANG) $(BPF_FLAGS) -c -o $@ $<
