# SPDX-License-Identifier: GPL-2.0-or-later
# Programs for the tests of the views and of compatibility.

VIEW_TEST_PROGRAMS := $(O)/tests/scenes/scene $(O)/tests/compat/layout
NSD_TEST_PROGRAMS += $(VIEW_TEST_PROGRAMS)

$(VIEW_TEST_PROGRAMS): $(O)/%: $(O)/obj/%.o $(O)/obj/tests/support/world.o $(ARCHIVE)
	$(LINK) $(CAPTURE_LIBS)
