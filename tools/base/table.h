/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A hash table from 64-bit keys to numbers or pointers other than 0. All zeros is an empty one. */
#ifndef NSDUMP_BASE_TABLE_H
#define NSDUMP_BASE_TABLE_H

#include "base/util.h"

struct table_slot {
	u64 key;
	union {
		u64 value; /* 0 in an unused slot */
		void *pointer;
	};
};

struct table {
	struct table_slot *slots; /* cap of them */
	size_t cap;
	size_t len;
};

/* 0 or NULL when the key is absent. Never allocates. */
u64 table_get(const struct table *table, u64 key);
void *table_get_ptr(const struct table *table, u64 key);

/* Adds or replaces. False when memory runs out, which replacing never does. */
MUST_CHECK bool table_put(struct table *table, u64 key, u64 value);
MUST_CHECK bool table_put_ptr(struct table *table, u64 key, void *pointer);

void table_remove(struct table *table, u64 key);
/* Removes the entries for which @takes returns true. It may free what they point at. */
void table_remove_if(struct table *table, bool (*takes)(void *context, struct table_slot *slot),
		     void *context);
void table_deinit(struct table *table);

/* Each used slot, in no order. The table must not change meanwhile. */
#define table_for_each(slot, table)                                   \
	for (struct table_slot *slot = table_next(table, NULL); slot; \
	     slot = table_next(table, slot))

struct table_slot *table_next(const struct table *table, struct table_slot *slot);

static inline u64 table_key(u32 high, u32 low)
{
	return (u64)high << 32 | low;
}

#endif
