# SPDX-License-Identifier: GPL-2.0-or-later
# What needs libbabeltrace2: the plugin, and reading LTTng's traces. BABELTRACE=no leaves it out.

BABELTRACE ?= $(shell $(PKG_CONFIG) --exists babeltrace2 2>/dev/null && echo yes)
BABELTRACE := $(BABELTRACE)
PLUGIN := $(O)/plugin/babeltrace-plugin-nsstatedump.so

ifeq ($(BABELTRACE),yes)
NSD_TOOLS += $(PLUGIN)
NSD_CPPFLAGS += $(shell $(PKG_CONFIG) --cflags babeltrace2)

# babeltrace2 2.0's macros expect the symbols that they define to be visible.
$(O)/obj/tools/babeltrace/plugin.o: NSD_CFLAGS += -fvisibility=default

$(PLUGIN): $(call objects,tools/babeltrace/*.c) $(ARCHIVE)
	$(LINK) -shared $(if $(SANITIZE),,-Wl,-z,defs) -lzstd $(shell $(PKG_CONFIG) --libs babeltrace2)
else
NSD_TOOLS += no-babeltrace

.PHONY: no-babeltrace
no-babeltrace:
	@echo "Leaving out the babeltrace2 plugin and LTTng input: they need libbabeltrace2-dev." >&2
endif

NSD_TEST_PROGRAMS += $(O)/tests/events/story

$(O)/tests/events/story: $(O)/obj/tests/events/story.o $(ARCHIVE)
	$(LINK) -lzstd
