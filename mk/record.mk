# SPDX-License-Identifier: GPL-2.0-or-later
# The static recorder, and what the recorder's tests run.

.PHONY: static

static: ## build/static/ARCH/nsdump, a recorder that needs no library, for x86_64 and aarch64
	+@NSDUMP_BUILD=$(abspath $(O)) scripts/static $(ARCHES)

# scripts/static sets this. Commands are weak references, so those left out are simply absent.
ifdef STATIC
LAYERS := base capture model collect import symbols record
STATIC_COMMANDS := record record_run info check check_module check_system cell load

$(O)/nsdump: $(call objects,$(patsubst %,tools/cli/%.c,main cli $(STATIC_COMMANDS))) $(ARCHIVE)
	$(LINK) -static -s -lelf -llzma -lz $(CAPTURE_LIBS)
endif

SPIN_FLAGS = -D_GNU_SOURCE -DSPIN=spin_$* -O0 -Wall -Wextra -fno-omit-frame-pointer
NSD_TEST_PROGRAMS += $(patsubst %,$(O)/tests/record/spin-%,a b c a.so b.so) $(O)/tests/record/load \
	$(O)/tests/record/plugin

$(O)/tests/record/spin-%.so: tests/record/spin.c
	$(call say,CC) $(CC) $(SPIN_FLAGS) -fPIC -shared -o $@ $<

# With and without a build id.
$(O)/tests/record/spin-%: tests/record/spin.c
	$(call say,CC) $(CC) $(SPIN_FLAGS) -static $(if $(filter c,$*),-Xlinker --build-id=none) -o $@ $<

$(O)/tests/record/load $(O)/tests/record/plugin: $(O)/%: %.c
	$(call say,CC) $(CC) -D_GNU_SOURCE -O1 -Wall -Wextra -fno-omit-frame-pointer -o $@ $< -ldl

NSD_TEST_PROGRAMS += $(O)/tests/record/deep $(O)/tests/record/mute.so

$(O)/tests/record/deep: tests/record/deep.c
	$(call say,CC) $(CC) $(SPIN_FLAGS) -static -o $@ $<

$(O)/tests/record/mute.so: tests/record/mute.c
	$(call say,CC) $(CC) -D_GNU_SOURCE -O1 -Wall -Wextra -fPIC -shared -o $@ $< -ldl
