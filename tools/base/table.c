// SPDX-License-Identifier: LGPL-2.1-or-later
/* Open addressing with linear probing, at most three quarters full. */
#include "base/table.h"

static size_t home(const struct table *table, u64 key)
{
	key *= 0x9e3779b97f4a7c15ULL;
	key ^= key >> 32;
	key *= 0xd6e8feb86659fd93ULL;
	return (size_t)(key >> 32) & (table->cap - 1);
}

/* The key's slot, or the free one where it belongs. */
static struct table_slot *probe(const struct table *table, u64 key)
{
	size_t at = home(table, key);

	while (table->slots[at].value && table->slots[at].key != key)
		at = (at + 1) & (table->cap - 1);
	return &table->slots[at];
}

static bool grow(struct table *table)
{
	struct table grown = { .cap = table->cap ? table->cap * 2 : 16, .len = table->len };

	grown.slots = calloc(grown.cap, sizeof(*grown.slots));
	if (!grown.slots)
		return false;
	for (size_t i = 0; i < table->cap; i++)
		if (table->slots[i].value)
			*probe(&grown, table->slots[i].key) = table->slots[i];
	free(table->slots);
	*table = grown;
	return true;
}

u64 table_get(const struct table *table, u64 key)
{
	return table->len ? probe(table, key)->value : 0;
}

void *table_get_ptr(const struct table *table, u64 key)
{
	return table->len ? probe(table, key)->pointer : NULL;
}

bool table_put(struct table *table, u64 key, u64 value)
{
	struct table_slot *slot = table->cap ? probe(table, key) : NULL;

	if (!slot || !slot->value) {
		if (!slot || table->len >= table->cap / 4 * 3) {
			if (!grow(table))
				return false;
			slot = probe(table, key);
		}
		table->len++;
	}
	slot->key = key;
	slot->value = value;
	return true;
}

bool table_put_ptr(struct table *table, u64 key, void *pointer)
{
	struct table_slot slot = { .value = 0 };

	slot.pointer = pointer;
	return table_put(table, key, slot.value);
}

void table_remove(struct table *table, u64 key)
{
	size_t mask = table->cap - 1;
	size_t hole;

	if (!table_get(table, key))
		return;
	hole = (size_t)(probe(table, key) - table->slots);
	/* Pull back every entry that had probed past the hole, so no tombstones pile up. */
	for (size_t at = (hole + 1) & mask; table->slots[at].value; at = (at + 1) & mask) {
		if (((at - home(table, table->slots[at].key)) & mask) >= ((at - hole) & mask)) {
			table->slots[hole] = table->slots[at];
			hole = at;
		}
	}
	table->slots[hole].value = 0;
	table->len--;
}

void table_remove_if(struct table *table, bool (*takes)(void *context, struct table_slot *slot),
		     void *context)
{
	/* Removing an entry can move a later one into its slot, and so one may be asked twice. */
	for (size_t i = 0; i < table->cap; i++)
		for (struct table_slot slot;
		     (slot = table->slots[i]).value && takes(context, &slot);)
			table_remove(table, slot.key);
}

struct table_slot *table_next(const struct table *table, struct table_slot *slot)
{
	for (size_t i = slot ? (size_t)(slot - table->slots) + 1 : 0; i < table->cap; i++)
		if (table->slots[i].value)
			return &table->slots[i];
	return NULL;
}

void table_deinit(struct table *table)
{
	free(table->slots);
	*table = (struct table){ 0 };
}
