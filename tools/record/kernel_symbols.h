/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Saves the kernel's functions that samples touch, and notices modules that come and go. It asks the
 * live source for each address. If that cannot tell, a helper reads all of /proc/kallsyms.
 */
#ifndef NSDUMP_RECORD_KERNEL_SYMBOLS_H
#define NSDUMP_RECORD_KERNEL_SYMBOLS_H

#include "live/session.h"
#include "symbols/kallsyms.h"
#include "record/context.h"

/* All zeros but for `context` and `source` is a new one. */
struct kernel_symbols {
	struct record_context *context;
	const struct live_source *source; /* NULL once it is known not to name addresses */
	struct live_session *session; /* of that source */
	struct table loaded; /* the granules of code that the stream itself has named */
	struct job job;
	struct kallsyms_table *table; /* NULL while it is being read */
	struct blob *blob; /* that holds it */
	u64 written; /* how many of its entries, where all are saved */
	struct table seen; /* addresses that were looked up in it, or wait for it */
	u64 modules_version; /* differs after a module has come or gone */
	u64 uevents; /* their count when /proc/modules was last read */
	u64 modules_hash; /* of that file */
	u64 modules_checked;
	u64 since; /* from when the table holds */
	unsigned int attempts; /* to read the table, since the last that worked */
	bool reading;
	bool failed;
};

/* Once no job is left. */
void kernel_symbols_deinit(struct kernel_symbols *kernel);

void kernel_symbols_add_sample(struct kernel_symbols *kernel, const struct nsd_sample *sample);
/* For a BPF program that the stream tells of as it is loaded. */
void kernel_symbols_add_loaded(struct kernel_symbols *kernel, const struct nsd_kernel_symbol *rec);
/* To be called at the start, about once a second, and at the end. */
void kernel_symbols_poll(struct kernel_symbols *kernel);
/* Without samples, all are saved: writes some, and says whether more are left. */
bool kernel_symbols_write(struct kernel_symbols *kernel);
void kernel_symbols_end(struct kernel_symbols *kernel);

#endif
