# SPDX-License-Identifier: GPL-2.0-or-later
# Naming frames. The recorder needs only libelf, liblzma and zlib of these.

NSD_LIBS += -ldw -lelf -llzma -lz -liberty -lmount -ljansson
