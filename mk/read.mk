# SPDX-License-Identifier: GPL-2.0-or-later
# nsdump-read.

NSD_TOOLS += $(O)/bin/nsdump-read

$(O)/bin/nsdump-read: $(call objects,tools/read/*.c tools/cli/cli.c tools/cli/protect.c) $(ARCHIVE)
	$(LINK) $(CAPTURE_LIBS)
