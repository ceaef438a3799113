# SPDX-License-Identifier: GPL-2.0-or-later
# What needs libbabeltrace2: the plugin, and reading LTTng's traces. BABELTRACE=no leaves it out.

BABELTRACE ?= $(shell $(PKG_CONFIG) --exists babeltrace2 2>/dev/null && echo yes)
BABELTRACE := $(BABELTRACE)
PLUGIN := $(O)/plugin/babeltrace-plugin-nsstatedump.so

ifeq ($(BABELTRACE),yes)
NSD_TOOLS += $(PLUGIN)
NSD_CPPFLAGS += $(shell $(PKG_CONFIG) --cflags babeltrace2; \
	$(PKG_CONFIG) --atleast-version=2.1 babeltrace2 && echo -DHAVE_MIP_1)

# nsdump refers to it weakly, and it loads the library only when it is called.
$(O)/bin/nsdump: NSD_LDFLAGS += -Wl,-u,lttng_convert
NSD_LIBS += -ldl

# babeltrace2 2.0's macros expect the symbols that they define to be visible.
$(O)/obj/tools/babeltrace/plugin.o: NSD_CFLAGS += -fvisibility=default

$(PLUGIN): $(call objects,tools/babeltrace/*.c) $(ARCHIVE)
	$(LINK) -shared $(if $(SANITIZE),,-Wl,-z,defs) $(CAPTURE_LIBS) $(shell $(PKG_CONFIG) --libs babeltrace2)
else
NSD_TOOLS += no-babeltrace
NSD_EXCLUDE += $(patsubst %,tools/import/lttng_%.c,bt convert fields library)

.PHONY: no-babeltrace
no-babeltrace:
	@echo "Leaving out the babeltrace2 plugin and LTTng input: they need libbabeltrace2-dev." >&2
endif

NSD_TEST_PROGRAMS += $(O)/tests/events/story

$(O)/tests/events/story: $(O)/obj/tests/events/story.o $(ARCHIVE)
	$(LINK) $(CAPTURE_LIBS)

# The tests find this babeltrace2 first, which can load a sanitized plugin.
ifdef SANITIZE
NSD_TEST_PROGRAMS += $(O)/bin/babeltrace2

$(O)/bin/babeltrace2:
	$(call say,GEN) printf '#!/bin/sh\nexec "$$NSDUMP_TOP/tests/events/with-plugin" %s "$$@"\n' \
		"$$(command -v babeltrace2)" >$@ && chmod +x $@
endif
