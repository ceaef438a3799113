# SPDX-License-Identifier: GPL-2.0-or-later
# Trying and testing. Each target first installs the packages that it lacks, and only then starts
# a second make to build: which parts can be built is decided as the Makefile is read.

.PHONY: demo shell test test-full test-bpf test-languages test-runtimes test-readers test-races \
	test-stores test-install image soak lint lint-flags

BUILD = $(MAKE) -s --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc))
demo shell test test-full test-bpf test-languages test-runtimes test-readers test-races \
	test-stores test-install image soak lint: export NSDUMP_BUILD = $(abspath $(O))

demo: ## boot a guest, and show nested containers as events and as a tree
	@scripts/deps demo
	@$(BUILD) tools $(O)/tests/programs/workloads/demo-busy
	@scripts/guest scripts/demo

shell: ## a shell in that guest, with the module loaded
	@scripts/deps demo
	@$(BUILD) tools $(addprefix $(O)/tests/programs/workloads/demo-,busy leak shop)
	@scripts/guest --interactive bash --rcfile scripts/lib/shell.bash -i || [ $$? != 125 ]

image: ## build/nsstatedump-image.tar, the OCI image for deploy/
	@scripts/deps image
	@$(BUILD) tools
	@scripts/image

test: ## unit, host and guest tests
	@scripts/deps test
	@$(BUILD) tools test-programs
	@scripts/run-tests unit host guest

test-full: ## the debug kernel, KUnit, the other kernels, arm64, sanitizers, checkpatch
	@scripts/deps full
	@$(BUILD) tools test-programs
	@$(BUILD) tools test-programs SANITIZE=1 O=$(O)/sanitize
	@MAKEFLAGS= scripts/trixie make -s -j$$(nproc) tools test-programs WERROR=1 O=$(O)/trixie \
		BPF_DIR=$(O)/bpf
	@$(BUILD) static arm64
	@scripts/kernel path debug >/dev/null
	@scripts/run-tests full sanitize trixie

test-bpf: ## the tests of ids and lifecycle with --source=bpf, on each kernel
	@scripts/deps full
	@$(BUILD) tools test-programs
	@$(BUILD) arm64
	@scripts/run-tests bpf

test-languages: ## each version of Python and Java, from Debian and conda-forge
	@scripts/deps full
	@$(BUILD) tools test-programs
	@tests/lib/fetch-languages
	@scripts/run-tests languages

test-runtimes: ## Docker, containerd, a kubelet, LXC and systemd-nspawn, on each kind of cgroups
	@scripts/deps full
	@$(BUILD) tools test-programs
	@scripts/image
	@tests/lib/fetch-runtimes
	@scripts/run-tests runtimes

test-readers: ## open the exports in Sysprof 48 and speedscope
	@scripts/deps full
	@$(BUILD) tools test-programs
	@tests/lib/fetch-readers
	@scripts/run-tests readers

test-races: ## the stress tests on a kernel that clang builds with KCSAN
	@scripts/deps full
	@$(BUILD) tools test-programs
	@scripts/kernel path kcsan >/dev/null
	@scripts/run-tests races

test-stores: ## nsdump push, decoded with OpenTelemetry's own schema from conda-forge
	@scripts/deps test
	@$(BUILD) tools test-programs
	@schema=$$(tests/lib/fetch-stores) && \
		NSDUMP_OTLP_SCHEMA=$$schema scripts/run-tests tests/host/push.bats tests/host/full/push-*.bats

test-install: ## packages, DKMS, `make install` and the README's commands, from nothing
	@scripts/deps install
	@scripts/run-tests install

soak: ## the long stress tests, container runtimes on the debug kernel, and more of arm64
	@scripts/deps full
	@$(BUILD) tools test-programs
	@$(BUILD) static arm64
	@scripts/kernel path debug >/dev/null
	@tests/lib/fetch-docker
	@scripts/run-tests soak

lint: ## formatting and static analysis
	@scripts/deps lint
	@scripts/lint

# For clang-tidy. A part whose sources need more adds it to NSD_LINT_FLAGS, and makes
# generated headers prerequisites of this target.
lint-flags:
	$(info $(subst ',,$(NSD_CPPFLAGS)) -Itests $(filter -std=% -W%,$(NSD_CFLAGS)) $(NSD_LINT_FLAGS))@:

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
	@$(BUILD) $(O)/tests/programs/import/play
	@$(BUILD) fuzzers O=$(O)/fuzz CC=clang SANITIZE=1 WERROR= CFLAGS='-O1 -g -fsanitize=fuzzer-no-link'

fuzzers: $(FUZZ_TARGETS:%=$(O)/tests/fuzz/%)

$(O)/tests/fuzz/%: $(O)/obj/tests/fuzz/targets/%.o $(O)/obj/tests/fuzz/fuzz.o $(ARCHIVE)
	$(LINK) -fsanitize=fuzzer $(NSD_LIBS)
