# SPDX-License-Identifier: GPL-2.0-only

obj-m := nsstatedump.o
nsstatedump-y := $(addprefix module/,main.o device.o ioctl.o session.o channel.o feed.o \
	snapshot.o mntns.o walk.o hooks.o follow.o references.o holds.o exits.o mappings.o moves.o \
	ending.o stacks.o user_stacks.o symbols.o)

ccflags-y := -I$(src)/include -DNSD_VERSION='"$(shell cat $(src)/VERSION)"'
