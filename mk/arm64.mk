# SPDX-License-Identifier: GPL-2.0-or-later
# What the arm64 guests run. scripts/arm64 sets the compilers and ARM64_ROOT.

.PHONY: arm64

arm64: ## build/arm64: the tools and the tests' programs, for the arm64 guests
	+@NSDUMP_BUILD=$(abspath $(O)) scripts/arm64 build

ifdef ARM64_ROOT
.PHONY: arm64-programs

CHAINS := $(PROGRAMS)/chains
C_CHAINS := $(patsubst %,$(CHAINS)/%,plain frameless signed static clang musl musl-static)
MUSL := $(ARM64_ROOT)/usr/lib/aarch64-linux-musl

arm64-programs: $(O)/bin/nsdump $(O)/bin/nsdump-read $(PLUGIN) $(WORKLOADS) $(RECORDED)
arm64-programs: $(PROGRAMS)/symbols/shapes $(C_CHAINS) $(patsubst %,$(CHAINS)/%,rust go cgo)

$(CHAINS)/frameless: CHAIN_FLAGS := -fomit-frame-pointer
$(CHAINS)/signed: CHAIN_FLAGS := -mbranch-protection=pac-ret+leaf+bti
$(CHAINS)/static: CHAIN_FLAGS := -static -fomit-frame-pointer -mbranch-protection=standard
$(CHAINS)/clang: override CC := clang --target=aarch64-linux-gnu
$(CHAINS)/musl: CHAIN_FLAGS := -specs $(CHAINS)/musl.specs
$(CHAINS)/musl-static: CHAIN_FLAGS := -specs $(CHAINS)/musl.specs -static

$(CHAINS)/musl.specs: $(MUSL)/musl-gcc.specs
	$(call say,GEN) sed 's,/usr/,$(ARM64_ROOT)&,g' $< >$@

$(C_CHAINS): $(wildcard tests/programs/chains/*.[cS]) $(CHAINS)/musl.specs
	$(call say,CC) $(CC) -D_GNU_SOURCE -O2 -Wall -Wextra -pthread $(CHAIN_FLAGS) -o $@ $(filter %.c %.S,$^)

# Debian's rustc, as no other can use Debian's standard library.
$(CHAINS)/rust: tests/programs/chains/chains.rs
	$(call say,RUST) /usr/bin/rustc -O --target aarch64-unknown-linux-gnu \
		--sysroot $(ARM64_ROOT)/usr -C linker=$(CC) -o $@ $<

GO_BUILD = $(call say,GO) GOARCH=arm64 CC=$(CC) go build -ldflags='$(2)' -o $@ $(1)

$(CHAINS)/go: tests/programs/chains/chains.go
	$(call GO_BUILD,$<,-s -w)

$(CHAINS)/cgo: export CGO_ENABLED := 1
$(CHAINS)/cgo: tests/programs/chains/cgo.go
	$(call GO_BUILD,$<,-w)
endif
