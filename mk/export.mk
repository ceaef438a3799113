# SPDX-License-Identifier: GPL-2.0-or-later
# The exporters.

# nsdump refers to them weakly, which takes nothing from an archive unless it is asked for.
EXPORTERS = $(basename $(notdir $(filter-out $(NSD_EXCLUDE),$(wildcard \
	$(patsubst %,tools/export/%.c,ctf folded html perfetto pprof sysprof)))))
$(O)/bin/nsdump: NSD_LDFLAGS += $(EXPORTERS:%=-Wl,-u,%_exporter)
$(O)/bin/nsdump: NSD_LIBS += -lz

# The page of the HTML export: its parts are put together, and then spelled as a C array.
PAGE_SCRIPTS := $(patsubst %,tools/export/page/%.js,util capture tree flame timeline main)

$(O)/gen/page.js: $(PAGE_SCRIPTS)
	$(call say,GEN) cat $^ >$@

$(O)/gen/page.html: tools/export/page/page.html tools/export/page/page.css $(O)/gen/page.js
	$(call say,GEN) sed -e '/^@STYLE@$$/{r $(word 2,$^)' -e 'd;}' \
		-e '/^@SCRIPT@$$/{r $(word 3,$^)' -e 'd;}' $< >$@

$(O)/gen/page.inc: $(O)/gen/page.html
	$(call say,GEN) od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

$(O)/obj/tools/export/html.o lint-flags: $(O)/gen/page.inc
$(O)/obj/tools/export/html.o: NSD_CPPFLAGS += -I$(O)/gen
NSD_LINT_FLAGS += -I$(O)/gen

SYSPROF_CAPTURE := $(shell $(PKG_CONFIG) --exists sysprof-capture-4 2>/dev/null && echo yes)
ifdef SYSPROF_CAPTURE
SYSPROF_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags sysprof-capture-4))
$(O)/obj/tools/export/sysprof.o: NSD_CPPFLAGS += $(SYSPROF_CFLAGS)
$(O)/bin/nsdump: NSD_LIBS += $(shell $(PKG_CONFIG) --libs sysprof-capture-4)

# The tests read the export with Sysprof's own library.
SYSPROF_READER_CFLAGS = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags sysprof-4))
NSD_LINT_FLAGS += $(SYSPROF_READER_CFLAGS)
NSD_TEST_PROGRAMS += $(O)/tests/export/read-sysprof

$(O)/tests/export/read-sysprof: tests/export/read-sysprof.c
	$(call say,CC) $(CC) -O1 -Wall $(SYSPROF_READER_CFLAGS) -o $@ $< \
		$$($(PKG_CONFIG) --libs sysprof-4)
else
NSD_EXCLUDE += tools/export/sysprof.c tools/export/sysprof_names.c
NSD_TOOLS += $(O)/gen/no-sysprof

$(O)/gen/no-sysprof:
	@mkdir -p $(@D) && touch $@
	@echo 'Leaving out the Sysprof export: no sysprof-capture-4 (Debian: libsysprof-4-dev).' >&2
endif

NSD_TEST_PROGRAMS += $(O)/tests/export/scene

$(O)/tests/export/scene: $(O)/obj/tests/export/scene.o $(ARCHIVE)
	$(LINK) $(NSD_LIBS)
