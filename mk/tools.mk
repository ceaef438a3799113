# SPDX-License-Identifier: GPL-2.0-or-later
# The programs, and the test programs.

.PHONY: tools test-programs
.SECONDARY:

tools: $(NSD_TOOLS) ## the programs, the library and the plugin

$(O)/obj/%.o: %.c VERSION
	$(call say,CC) $(CC) $(NSD_CPPFLAGS) $(CPPFLAGS) $(NSD_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Its name changes when an optional library comes or goes.
PARTS := $(O)/obj/parts-$(firstword $(shell echo $(NSD_EXCLUDE) | cksum))
.PHONY: $(if $(wildcard $(PARTS)),,$(PARTS))
$(PARTS):
	@mkdir -p $(@D) && rm -f $(@D)/parts-* && touch $@

# Depending on the folders notices a source that was removed.
$(ARCHIVE): $(call objects,$(LAYERS:%=tools/%/*.c)) $(wildcard $(LAYERS:%=tools/%)) $(PARTS)
	$(call say,AR) rm -f $@; $(AR) qcsT $@ $(filter %.o,$^)

$(O)/bin/nsdump: $(call objects,tools/cli/*.c) $(ARCHIVE)
	$(LINK) $(NSD_LIBS)

UNIT_TESTS := $(patsubst %.c,$(O)/%,$(filter-out $(NSD_EXCLUDE),$(wildcard tests/unit/*.c)))
WORKLOADS := $(patsubst %.c,$(O)/%,$(wildcard tests/workloads/*.c))

test-programs: $(UNIT_TESTS) $(WORKLOADS) $(NSD_TEST_PROGRAMS) ## what the tests run

$(O)/obj/tests/%.o: NSD_CPPFLAGS += -Itests

$(O)/tests/unit/%: $(O)/obj/tests/unit/%.o $(call objects,tests/support/*.c) $(ARCHIVE)
	$(LINK) $(NSD_LIBS) -lcmocka

# Static, to run in an empty container, and never sanitized: they are what is observed.
WORKLOAD_FLAGS = -static
$(O)/tests/workloads/%: tests/workloads/%.c $(wildcard tests/workloads/*.h include/nsstatedump/*.h)
	$(call say,CC) $(CC) -D_GNU_SOURCE -Iinclude -O1 -g -Wall -Wextra -fno-omit-frame-pointer \
		-pthread -o $@ $< $(WORKLOAD_FLAGS)

-include $(wildcard $(O)/obj/*/*/*.d)
