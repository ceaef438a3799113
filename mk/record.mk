# SPDX-License-Identifier: GPL-2.0-or-later
# What the recorder's tests run.

SPIN_FLAGS = -D_GNU_SOURCE -DSPIN=spin_$* -O0 -Wall -Wextra -fno-omit-frame-pointer
NSD_TEST_PROGRAMS += $(patsubst %,$(O)/tests/record/spin-%,a b c a.so b.so) $(O)/tests/record/load

$(O)/tests/record/spin-%.so: tests/record/spin.c
	$(call say,CC) $(CC) $(SPIN_FLAGS) -fPIC -shared -o $@ $<

# With and without a build id.
$(O)/tests/record/spin-%: tests/record/spin.c
	$(call say,CC) $(CC) $(SPIN_FLAGS) -static $(if $(filter c,$*),-Xlinker --build-id=none) -o $@ $<

$(O)/tests/record/load: tests/record/load.c
	$(call say,CC) $(CC) -D_GNU_SOURCE -O1 -Wall -Wextra -fno-omit-frame-pointer -o $@ $< -ldl
