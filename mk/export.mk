# SPDX-License-Identifier: GPL-2.0-or-later
# The exporters.

# nsdump refers to them weakly, which takes nothing from an archive unless it is asked for.
EXPORTERS = $(basename $(notdir $(filter-out $(NSD_EXCLUDE),$(wildcard \
	$(patsubst %,tools/export/%.c,ctf folded html perfetto pprof sysprof)))))
$(O)/bin/nsdump: NSD_LDFLAGS += $(EXPORTERS:%=-Wl,-u,%_exporter)
