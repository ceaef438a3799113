# SPDX-License-Identifier: GPL-2.0-only

obj-m := nsstatedump.o
nsstatedump-y := $(addprefix module/,main.o device.o ioctl.o session.o channel.o feed.o \
	snapshot.o mntns.o walk.o hooks.o follow.o references.o holds.o exits.o mappings.o moves.o \
	ending.o paths.o stacks.o user_stacks.o symbols.o)

ccflags-y := -I$(src)/include -I$(obj) -DNSD_VERSION='"$(shell cat $(src)/VERSION)"'

# The compile tests. They run each time, as the same folder may be built for another kernel.
define filechk_features
	complaints=$$($(CC) $(filter-out -Wp$(comma)-M%,$(c_flags)) -fsyntax-only \
		-fdiagnostics-color=never $(call cc-option,-ferror-limit=0) -x c $< 2>&1 || true); \
	for name in $$(sed -n 's/^.line 1 "\(.*\)"/\1/p' $<); do \
		case "$$complaints" in *"$$name:"*) ;; *) echo "#define $$name" ;; esac; \
	done
endef

$(obj)/kernel-features.h: $(src)/module/features.in FORCE
	$(call filechk,features)

$(addprefix $(obj)/,$(nsstatedump-y)): $(obj)/kernel-features.h

clean-files := kernel-features.h
