/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The words of --sort. */
#ifndef NSDUMP_CMD_COMMON_SORT_KEYS_H
#define NSDUMP_CMD_COMMON_SORT_KEYS_H

#include "profile/hot.h"

/* All zeros is none. */
struct sort_keys {
	u32 set; /* HOT_* */
	u32 order[HOT_KEYS]; /* as they were given */
	u32 count;
	bool by_total;
};

/* Adds a list with commas. Any key that is not among @allowed is a usage error. */
void sort_keys_add(struct sort_keys *keys, const char *list, u32 allowed);

#endif
