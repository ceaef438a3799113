/* SPDX-License-Identifier: GPL-2.0-or-later */
/* libbabeltrace2's functions, found at run time: BT(graph_run) stands for bt_graph_run. */
#ifndef NSDUMP_IMPORT_LTTNG_LIBRARY_H
#define NSDUMP_IMPORT_LTTNG_LIBRARY_H

#include <babeltrace2/babeltrace.h>

#include "base/error.h"

struct error *library_load(void);
/* After library_load(). Aborts if the library lacks the function, as a lazy binding would. */
void *library_find(const char *name);

#define BT(name)                                           \
	({                                                 \
		static void *found;                        \
		if (!found)                                \
			found = library_find("bt_" #name); \
		(__typeof__(&bt_##name))found;             \
	})

#endif
