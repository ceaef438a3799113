# SPDX-License-Identifier: GPL-2.0-or-later
# libnsdump, and its example.

SONAME := libnsdump.so.0
LIBRARY_MAP := tools/lib/libnsdump.map
OBJCOPY ?= objcopy

NSD_TOOLS += $(O)/lib/libnsdump.so $(O)/lib/libnsdump.a
NSD_TEST_PROGRAMS += $(O)/examples/merge-events

# The library's own objects, with what they use of the layers that share its licence.
$(O)/obj/library.a: $(call objects,$(patsubst %,tools/%/*.c,base capture collect model))
	$(call say,AR) rm -f $@; $(AR) qcsT $@ $^

$(O)/obj/libnsdump.o: $(call objects,tools/lib/*.c) $(O)/obj/library.a
	$(call say,LD) $(CC) -r -nostdlib -o $@ $^ && $(OBJCOPY) --localize-hidden $@

# One object whose inner names are local, so that they cannot clash with a program's.
$(O)/lib/libnsdump.a: $(O)/obj/libnsdump.o
	$(call say,AR) rm -f $@; $(AR) qcs $@ $^

$(O)/lib/$(SONAME): $(O)/obj/libnsdump.o $(LIBRARY_MAP)
	$(LINK) -shared -Wl,-soname,$(SONAME),--version-script,$(LIBRARY_MAP) \
		$(if $(SANITIZE),,-Wl,--no-undefined) $(LIBRARY_LIBS)

$(O)/lib/libnsdump.so: $(O)/lib/$(SONAME)
	$(call say,LN) ln -sf $(SONAME) $@

LIBRARY_LIBS := $(CAPTURE_LIBS)

$(O)/examples/%: examples/%.c include/nsdump.h $(O)/lib/libnsdump.so
	$(call say,CC) $(CC) -Iinclude -Wall -Wextra $(CFLAGS) $(NSD_LDFLAGS) -o $@ $< -L$(O)/lib \
		-lnsdump '-Wl,-rpath,$$ORIGIN/../lib'

$(O)/tests/bench/translate: BENCH_LIBS := -Wl,--wrap=malloc,--wrap=calloc,--wrap=reallocarray
