/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the CTF traces in a folder, such as that of an LTTng session. */
#ifndef NSDUMP_IMPORT_LTTNG_FIND_H
#define NSDUMP_IMPORT_LTTNG_FIND_H

#include "base/vec.h"

struct trace_list {
	VEC(char *) paths; /* of all but LTTng-UST's */
	size_t nr_userspace;
	bool has_ctf2;
	bool failed; /* memory ran out */
};

/* @list starts as all zeros. The search is bounded in depth and in the number of entries. */
void trace_list_find(struct trace_list *list, const char *path);
void trace_list_deinit(struct trace_list *list);

#endif
