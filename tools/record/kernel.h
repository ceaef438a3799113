/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Saves the kernel's functions that samples touch, and notices modules that come and go. */
#ifndef NSDUMP_RECORD_KERNEL_H
#define NSDUMP_RECORD_KERNEL_H

#include "record/store.h"
#include "symbols/kallsyms.h"

/* All zeros but for `store` is a new one. */
struct kernel {
	struct store *store;
	struct job job;
	struct kallsyms_table *table; /* NULL while it is being read */
	size_t table_size;
	struct table seen; /* addresses that were looked up in it, or wait for it */
	struct table saved; /* start -> hash of the name that was last saved for it */
	u64 modules_hash;
	u64 modules_checked;
	u64 since; /* from when the table holds */
	bool reading;
	bool failed;
};

/* Once no job is left. */
void kernel_deinit(struct kernel *kernel);

void kernel_add_sample(struct kernel *kernel, const struct nsd_sample *sample);
/* To be called at the start, about once a second, and at the end. */
void kernel_poll(struct kernel *kernel);

#endif
