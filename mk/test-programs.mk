# SPDX-License-Identifier: GPL-2.0-or-later
# What the tests run.

.PHONY: test-programs

PROGRAMS := $(O)/tests/programs
programs_of = $(patsubst %.c,$(O)/%,$(wildcard $(1)))

UNIT_TESTS := $(call programs_of,tests/unit/*.c)
WORKLOADS := $(call programs_of,tests/programs/workloads/*.c)
RECORDED := $(patsubst %,$(PROGRAMS)/record/%,spin-a spin-b spin-c spin-a.so spin-b.so deep tall load \
	plugin mute.so waits)
# These are built on the tools' own code, mostly to write captures.
STAGERS := $(call programs_of,$(patsubst %,tests/programs/%.c,compat/* events/* import/* journal/* scenes/* \
	export/scene java/step python/layout symbols/stage))

test-programs: $(UNIT_TESTS) $(WORKLOADS) $(RECORDED) $(STAGERS) ## what the tests run
test-programs: $(O)/examples/merge-events $(PROGRAMS)/symbols/program-one $(PROGRAMS)/symbols/program-two
test-programs: $(PROGRAMS)/python/embed
# Where only the unit tests are run, there may be no C++ compiler.
test-programs: $(if $(shell command -v $(CXX)),$(PROGRAMS)/symbols/shapes)

$(O)/obj/tests/%.o: NSD_CPPFLAGS += -Itests

$(UNIT_TESTS): NSD_LIBS += -lcmocka
$(UNIT_TESTS) $(STAGERS): $(O)/%: $(O)/obj/%.o $(call objects,tests/lib/*.c) $(ARCHIVE)
	$(LINK) $(NSD_LIBS)

$(O)/examples/%: examples/%.c include/nsdump.h $(O)/lib/libnsdump.so
	$(call say,CC) $(CC) -Iinclude -Wall -Wextra $(CFLAGS) $(NSD_LDFLAGS) -o $@ $< -L$(O)/lib \
		-lnsdump '-Wl,-rpath,$$ORIGIN/../lib'

# The rest are what is observed, and so are never sanitized. Static ones run in an empty container.
OBSERVED = $(call say,CC) $(CC) -D_GNU_SOURCE -Wall -Wextra -fno-omit-frame-pointer -o $@ $<

$(WORKLOADS): $(O)/%: %.c $(wildcard tests/programs/workloads/*.h include/nsstatedump/*.h)
	$(OBSERVED) -Iinclude -O1 -g -pthread -static

$(PROGRAMS)/record/spin-%.so: tests/programs/record/spin.c
	$(OBSERVED) -DSPIN=spin_$* -O0 -fPIC -shared

# With and without a build id.
$(PROGRAMS)/record/spin-%: tests/programs/record/spin.c
	$(OBSERVED) -DSPIN=spin_$* -O0 -static $(if $(filter c,$*),-Xlinker --build-id=none)

$(PROGRAMS)/record/deep: $(O)/%: %.c
	$(OBSERVED) -O0 -static

$(PROGRAMS)/record/tall $(PROGRAMS)/record/waits: $(O)/%: %.c
	$(OBSERVED) -O1 -fomit-frame-pointer -pthread

$(PROGRAMS)/record/load $(PROGRAMS)/record/plugin $(PROGRAMS)/python/embed: $(O)/%: %.c
	$(OBSERVED) -O1 -ldl

$(PROGRAMS)/record/mute.so: $(O)/%.so: %.c
	$(OBSERVED) -O1 -fPIC -shared -ldl

# With each C library as a shared one, whose buffers the recorder can find.
test-programs: $(PROGRAMS)/record/jitdump-glibc $(if $(shell command -v musl-gcc),$(PROGRAMS)/record/jitdump-musl)

$(PROGRAMS)/record/jitdump-musl: override CC := musl-gcc
$(PROGRAMS)/record/jitdump-glibc $(PROGRAMS)/record/jitdump-musl: tests/programs/workloads/record-jitdump.c
	$(OBSERVED) -O1

# Nor may there be Go.
test-programs: $(if $(shell command -v go),$(PROGRAMS)/record/switches)

$(PROGRAMS)/record/switches: $(O)/%: %.go
	$(call say,GO) CC=gcc go build -o $@ $<

# Nor Java.
JAVAC := $(realpath $(shell command -v javac))
test-programs: $(if $(JAVAC),$(PROGRAMS)/java/shop/Shop.class $(PROGRAMS)/java/libcrossing.so)

$(PROGRAMS)/java/shop/Shop.class: $(wildcard tests/programs/java/shop/*.java)
	$(call say,JAVAC) javac --release 17 -d $(PROGRAMS)/java $^

$(PROGRAMS)/java/libcrossing.so: tests/programs/java/crossing.c
	$(OBSERVED) -O2 -fomit-frame-pointer -fno-optimize-sibling-calls -fPIC -shared

$(PROGRAMS)/symbols/program-%: tests/programs/symbols/program.c
	$(OBSERVED) -DBUILD=$* -O1 -g -static

$(PROGRAMS)/symbols/shapes: tests/programs/symbols/shapes.cc
	$(call say,CXX) $(CXX) -O2 -Wall -Wextra -fomit-frame-pointer -Wl,--as-needed -o $@ $<

# The tests read the Sysprof export with Sysprof's own library.
ifdef SYSPROF
NSD_LINT_FLAGS += $(call system_cflags,sysprof-4)
test-programs: $(PROGRAMS)/export/read-sysprof

$(PROGRAMS)/export/read-sysprof: $(O)/%: %.c
	$(call say,CC) $(CC) -O1 -Wall $(call system_cflags,sysprof-4) -o $@ $< \
		$$($(PKG_CONFIG) --libs sysprof-4)
endif

# The tests find this babeltrace2 first, which can load a sanitized plugin.
ifdef SANITIZE
test-programs: $(O)/bin/babeltrace2

$(O)/bin/babeltrace2:
	$(call say,GEN) printf '#!/bin/sh\nexec "$$NSDUMP_TOP/tests/host/events/with-plugin" %s "$$@"\n' \
		"$$(command -v babeltrace2)" >$@ && chmod +x $@
endif
