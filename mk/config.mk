# SPDX-License-Identifier: GPL-2.0-or-later
# How userspace is compiled. CFLAGS, CPPFLAGS and LDFLAGS are the user's.

O ?= $(if $(SANITIZE),build/sanitize,build)
PKG_CONFIG ?= pkg-config
CLANG ?= clang
CFLAGS ?= -O2 -g

NSD_CPPFLAGS := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DNSDUMP_VERSION='"$(VERSION)"' \
	-Iinclude -Itools
NSD_CFLAGS := -std=gnu11 -fPIC -fvisibility=hidden -fno-strict-aliasing -ffunction-sections \
	-fdata-sections -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat=2 -Wno-format-nonliteral -Wno-unused-parameter -Wno-missing-field-initializers \
	$(if $(WERROR),-Werror)
NSD_LDFLAGS := -Wl,--as-needed -Wl,--gc-sections

ifdef SANITIZE
NSD_CFLAGS += -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
NSD_LDFLAGS += -fsanitize=address,undefined
endif

# Every .c file below these folders goes into one archive, and each program takes what it uses.
LAYERS := base capture model events perf ebpf containers elf journal live symbols stacks import profile record \
	annotate export lib

# What any program needs that reads or writes a capture, and what nsdump needs.
CAPTURE_LIBS := -llz4 -lzstd -ljansson
NSD_LIBS := $(CAPTURE_LIBS) -lsmartcols -lpcre2-8 -lbpf -ldw -lelf -llzma -lz -liberty -lmount -lm

# The optional parts. BABELTRACE=no leaves out the plugin and LTTng's traces.
BABELTRACE ?= $(shell $(PKG_CONFIG) --exists babeltrace2 2>/dev/null && echo yes)
BABELTRACE := $(BABELTRACE)
CURL := $(shell $(PKG_CONFIG) --exists libcurl 2>/dev/null && echo yes)
SYSPROF := $(shell $(PKG_CONFIG) --exists sysprof-capture-4 2>/dev/null && echo yes)
NSD_EXCLUDE := $(if $(SYSPROF),,tools/export/sysprof%) \
	$(if $(filter yes,$(BABELTRACE)),,tools/import/lttng/bt.c)

ARCHIVE := $(O)/obj/layers.a
objects = $(patsubst %.c,$(O)/obj/%.o,$(filter-out %.bpf.c $(NSD_EXCLUDE),$(wildcard $(1))))
layer_objects = $(call objects,$(1:%=tools/%/*.c) $(1:%=tools/%/*/*.c))
system_cflags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(1)))

# `$(call say,WHAT) command` prints a short line, or with V=1 the command.
say = @mkdir -p $(@D); $(if $(V),set -x;,$(if $(findstring s,$(firstword -$(MAKEFLAGS))),,printf '  %-5s %s\n' $(1) $@;))
SPELL_AS_ARRAY = $(call say,GEN) od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@
LINK = $(call say,LD) $(CC) $(CFLAGS) $(NSD_LDFLAGS) $(LDFLAGS) -o $@ $(filter %.o %.a,$^)
