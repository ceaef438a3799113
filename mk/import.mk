# SPDX-License-Identifier: GPL-2.0-or-later
# What the tests of imported files and of nsdump annotate run.

NSD_TEST_PROGRAMS += $(patsubst %.c,$(O)/%,$(wildcard tests/import/*.c))

$(O)/tests/import/%: $(O)/obj/tests/import/%.o $(ARCHIVE)
	$(LINK) $(NSD_LIBS)
