# SPDX-License-Identifier: GPL-2.0-or-later
# The programs, the library and the plugin.

.PHONY: tools static no-babeltrace
.SECONDARY:

SONAME := libnsdump.so.0
PLUGIN := $(O)/plugin/babeltrace-plugin-nsstatedump.so
OBJCOPY ?= objcopy

tools: $(O)/bin/nsdump $(O)/bin/nsdump-read $(O)/lib/libnsdump.so $(O)/lib/libnsdump.a ## the programs, the library and the plugin

# O can be spelt in several ways for one folder, so the lists of headers name it by the variable.
$(O)/obj/%.o: %.c VERSION
	$(call say,CC) $(CC) $(NSD_CPPFLAGS) $(CPPFLAGS) $(NSD_CFLAGS) $(CFLAGS) -MMD -MP -MT '$$(O)/obj/$*.o' -c -o $@ $<

-include $(shell find $(O)/obj -name '*.d' 2>/dev/null)

ifdef STATIC
LAYERS := base capture model perf ebpf containers elf journal live symbols stacks import record
NSD_CPPFLAGS += -DSTATIC_RECORDER
endif

# Its name changes when an optional library comes or goes.
PARTS := $(O)/obj/parts-$(firstword $(shell echo $(NSD_EXCLUDE) | cksum))
.PHONY: $(if $(wildcard $(PARTS)),,$(PARTS))
$(PARTS):
	@mkdir -p $(@D) && rm -f $(@D)/parts-* && touch $@

# Depending on the folders notices a source that was removed.
$(ARCHIVE): $(call layer_objects,$(LAYERS)) $(wildcard $(LAYERS:%=tools/%) $(LAYERS:%=tools/%/*/)) $(PARTS)
	$(call say,AR) rm -f $@; $(AR) qcsT $@ $(filter %.o,$^)

# nsdump and nsdump-read

$(O)/bin/nsdump: $(call layer_objects,cmd/common cmd/nsdump) $(ARCHIVE)
	$(LINK) $(NSD_LIBS) -lncursesw -ltinfo

# Every snapshot would pay for loading jansson, so it is linked statically where that is possible.
$(O)/bin/nsdump-read: $(call objects,tools/cmd/read/*.c tools/cmd/common/cli.c tools/cmd/common/protect.c tools/cmd/common/wait.c) $(ARCHIVE)
	$(LINK) $(wildcard $(shell $(CC) -print-file-name=libjansson.a)) $(CAPTURE_LIBS)

static: ## build/static/ARCH/nsdump, a recorder that needs no library, for x86_64 and aarch64
	+@NSDUMP_BUILD=$(abspath $(O)) scripts/static $(ARCHES)

# scripts/static sets STATIC. nsdump/main.c has a table of these commands alone.
STATIC_COMMANDS := $(patsubst %,nsdump/%,main record record_run info info_journal check check_journal \
		check_module check_system) \
	$(patsubst %,common/%,cli cell choose load load_events load_journal journal_summary process_cost record_events task_facts)

$(O)/nsdump: $(call objects,$(STATIC_COMMANDS:%=tools/cmd/%.c)) $(ARCHIVE)
	$(LINK) -static -s -lbpf -lelf -llzma -lz $(CAPTURE_LIBS)

# The page of the HTML export: its parts are put together, and then spelled as a C array.
PAGE_SCRIPTS := $(patsubst %,tools/export/page/%.js,util calls capture tree flame functions \
	cgroups timeline address main)

$(O)/gen/page.js: $(PAGE_SCRIPTS)
	$(call say,GEN) cat $^ >$@

# That of nsdump diff shares the flame graph.
$(O)/gen/diff.js: $(patsubst %,tools/export/page/%.js,util calls capture flame diff)
	$(call say,GEN) cat $^ >$@

$(O)/gen/%.html: tools/export/page/%.html tools/export/page/page.css $(O)/gen/%.js
	$(call say,GEN) sed -e '/^@STYLE@$$/{r $(word 2,$^)' -e 'd;}' \
		-e '/^@SCRIPT@$$/{r $(word 3,$^)' -e 'd;}' $< >$@

$(O)/gen/%.inc: $(O)/gen/%.html
	$(SPELL_AS_ARRAY)

$(O)/obj/tools/export/html.o lint-flags: $(O)/gen/page.inc
$(O)/obj/tools/export/diff_page.o lint-flags: $(O)/gen/diff.inc
$(O)/obj/tools/export/html.o $(O)/obj/tools/export/diff_page.o: NSD_CPPFLAGS += -I$(O)/gen
NSD_LINT_FLAGS += -I$(O)/gen

$(O)/obj/tools/cmd/nsdump/export.o: $(PARTS)

ifdef SYSPROF
NSD_CPPFLAGS += -DHAVE_SYSPROF
$(O)/obj/tools/export/sysprof.o: NSD_CPPFLAGS += $(call system_cflags,sysprof-capture-4)
$(O)/bin/nsdump: NSD_LIBS += $(shell $(PKG_CONFIG) --libs sysprof-capture-4)
else
tools: $(O)/gen/no-sysprof

$(O)/gen/no-sysprof:
	@mkdir -p $(@D) && touch $@
	@echo 'Leaving out the Sysprof export: no sysprof-capture-4 (Debian: libsysprof-4-dev).' >&2
endif

# nsdump push is a program of its own, since libcurl and its libraries would slow every start.

ifdef CURL
tools: $(O)/libexec/nsstatedump/nsdump-push

$(O)/obj/tools/cmd/push/%.o: NSD_CPPFLAGS += $(call system_cflags,libcurl)
$(O)/libexec/nsstatedump/nsdump-push: $(call layer_objects,cmd/common cmd/push) $(ARCHIVE)
	$(LINK) $(NSD_LIBS) $(shell $(PKG_CONFIG) --libs libcurl) -lresolv
else
tools: $(O)/gen/no-curl

$(O)/gen/no-curl:
	@mkdir -p $(@D) && touch $@
	@echo 'Leaving out nsdump push: no libcurl (Debian: libcurl4-openssl-dev).' >&2
endif

# libnsdump: its own objects, with what they use of the layers that share its licence.

LIBRARY_MAP := tools/lib/libnsdump.map

$(O)/obj/library.a: $(call layer_objects,base capture model ebpf containers journal live)
	$(call say,AR) rm -f $@; $(AR) qcsT $@ $^

$(O)/obj/libnsdump.o: $(call objects,tools/lib/*.c) $(O)/obj/library.a
	$(call say,LD) $(CC) -r -nostdlib -o $@ $^ && $(OBJCOPY) --localize-hidden $@

# One object whose inner names are local, so that they cannot clash with a program's.
$(O)/lib/libnsdump.a: $(O)/obj/libnsdump.o
	$(call say,AR) rm -f $@; $(AR) qcs $@ $^

$(O)/lib/$(SONAME): $(O)/obj/libnsdump.o $(LIBRARY_MAP)
	$(LINK) -shared -Wl,-soname,$(SONAME),--version-script,$(LIBRARY_MAP) \
		$(if $(SANITIZE),,-Wl,--no-undefined) $(CAPTURE_LIBS)

$(O)/lib/libnsdump.so: $(O)/lib/$(SONAME)
	$(call say,LN) ln -sf $(SONAME) $@

# What needs libbabeltrace2: the plugin, and reading LTTng's traces.

ifeq ($(BABELTRACE),yes)
tools: $(PLUGIN)
NSD_CPPFLAGS += $(shell $(PKG_CONFIG) --cflags babeltrace2; \
	$(PKG_CONFIG) --atleast-version=2.1 babeltrace2 && echo -DHAVE_MIP_1)

# nsdump looks for it here, from its own folder.
tools: $(O)/libexec/nsstatedump/nsdump-lttng

$(O)/libexec/nsstatedump/nsdump-lttng: $(call layer_objects,cmd/lttng) $(ARCHIVE)
	$(LINK) $(CAPTURE_LIBS) $(shell $(PKG_CONFIG) --libs babeltrace2)

# babeltrace2 2.0's macros expect the symbols that they define to be visible.
$(O)/obj/tools/babeltrace/plugin.o: NSD_CFLAGS += -fvisibility=default

$(PLUGIN): $(call objects,tools/babeltrace/*.c) $(ARCHIVE)
	$(LINK) -shared $(if $(SANITIZE),,-Wl,-z,defs) $(CAPTURE_LIBS) $(shell $(PKG_CONFIG) --libs babeltrace2)
else
tools: no-babeltrace

no-babeltrace:
	@echo "Leaving out the babeltrace2 plugin and LTTng input: they need libbabeltrace2-dev." >&2
endif
