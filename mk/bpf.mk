# SPDX-License-Identifier: GPL-2.0-or-later
# BPF programs: tools/DIR/NAME.bpf.c is built into tools/DIR/NAME.c. See tools/ebpf/object.h.

# A build that has no clang can name another's folder, for the same architecture.
BPF_DIR ?= $(O)/bpf
BPF_SOURCES := $(wildcard tools/*/*.bpf.c tools/*/*/*.bpf.c)
BPF_ARCH = $(if $(filter aarch64%,$(shell $(CC) -dumpmachine)),arm64,x86)
BPF_FLAGS = -target bpf -O2 -g -Wall -Wextra -Wno-unused-parameter $(if $(WERROR),-Werror) \
	-fdebug-prefix-map=$(CURDIR)=. -D__TARGET_ARCH_$(BPF_ARCH) -Iinclude -Itools \
	-idirafter /usr/include/$(shell cc -print-multiarch)

$(BPF_DIR)/%.bpf.o: tools/%.bpf.c $(shell find tools -name '*.bpf.h')
	$(call say,BPF) $(CLANG) $(BPF_FLAGS) -c -o $@ $<

$(BPF_DIR)/%.bpf.inc: $(BPF_DIR)/%.bpf.o
	$(SPELL_AS_ARRAY)

BPF_LOADERS := $(BPF_SOURCES:%.bpf.c=$(O)/obj/%.o)
$(BPF_LOADERS): $(O)/obj/tools/%.o: $(BPF_DIR)/%.bpf.inc
$(BPF_LOADERS): NSD_CPPFLAGS += -I$(BPF_DIR)
lint-flags: $(BPF_SOURCES:tools/%.c=$(BPF_DIR)/%.inc)
NSD_LINT_FLAGS += -I$(BPF_DIR)
