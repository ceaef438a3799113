# SPDX-License-Identifier: GPL-2.0-or-later
# nsdump annotate.

NSD_LIBS += -lpcre2-8
