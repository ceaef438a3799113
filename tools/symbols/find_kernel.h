/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names kernel addresses: from the stream, or else from a kallsyms of the same kernel. */
#ifndef NSDUMP_SYMBOLS_FIND_KERNEL_H
#define NSDUMP_SYMBOLS_FIND_KERNEL_H

#include "base/ranges.h"
#include "symbols/finder.h"

struct kernel_function {
	const char *name;
	const char *module; /* empty for the kernel itself */
	u64 since, until;
};

/* All zeros is one that has seen nothing. */
struct kernel_finder {
	VEC(struct kernel_function) recorded;
	struct table known; /* a hash of each of this boot: a journal repeats them */
	bool has_own; /* from the kernel's list; perf events tell of generated code without that */
	struct ranges ranges; /* the value is an index of `recorded` */
	bool sorted; /* `ranges` is */
	struct intern text;
	struct buf listed; /* a struct kallsyms_table with functions, or empty */
	struct ranges modules; /* the value is a number of `text`: the module's name */
	struct build_id build_id;
	char anchor[32]; /* a symbol, such as _text */
	u64 anchor_address;
	u64 boot_time;
	u64 shift; /* from the stream's addresses to those of `listed` */
	const char *origin; /* of `listed`, or NULL */
	bool unverified;
};

struct kernel_name {
	const char *function; /* or NULL, and `miss` says why */
	const void *identity; /* of the function: two can have one name */
	const char *module; /* empty for the kernel itself, or when it is not known */
	const char *origin;
	bool unverified;
	struct miss miss;
};

/* Takes kernel symbol records, the kernel's map records, and NSD_RESUME. */
struct error *kernel_finder_apply(struct kernel_finder *kernel, const struct nsd_header *rec);
/* Once, after the stream's end, if there is any address to name. */
struct error *kernel_finder_finish(struct kernel_finder *kernel, struct finder *finder,
				   const struct model *model);
/* For an address that was sampled from @from to @to. */
struct kernel_name kernel_finder_find(struct kernel_finder *kernel, u64 address, u64 from, u64 to);
void kernel_finder_deinit(struct kernel_finder *kernel);

#endif
