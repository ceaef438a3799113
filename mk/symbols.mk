# SPDX-License-Identifier: GPL-2.0-or-later
# Naming frames. The recorder needs only libelf, liblzma and zlib of these.

NSD_LIBS += -ldw -lelf -llzma -lz -liberty -lmount -ljansson

NSD_TEST_PROGRAMS += $(patsubst %,$(O)/tests/symbols/%,stage program-one program-two)
# Where only the unit tests are run, there may be no C++ compiler.
NSD_TEST_PROGRAMS += $(if $(shell command -v $(CXX)),$(O)/tests/symbols/shapes)

$(O)/tests/symbols/stage: $(O)/obj/tests/symbols/stage.o $(ARCHIVE)
	$(LINK) $(NSD_LIBS)

$(O)/tests/symbols/program-%: tests/symbols/program.c
	$(call say,CC) $(CC) -DBUILD=$* -O1 -g -Wall -Wextra -fno-omit-frame-pointer -static -o $@ $<

$(O)/tests/symbols/shapes: tests/symbols/shapes.cc
	$(call say,CXX) $(CXX) -O2 -Wall -Wextra -fomit-frame-pointer -Wl,--as-needed -o $@ $<
