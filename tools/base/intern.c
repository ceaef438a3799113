// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/intern.h"

#include <string.h>

#include "base/hash.h"

struct intern_entry {
	u64 size;
	char data[];
};

/* Leaves in @key where the bytes belong: runs with equal hashes take the following keys. */
static u32 search(const struct intern *set, const void *data, size_t size, u64 *key)
{
	for (*key = hash_bytes(data, size, 0);; (*key)++) {
		u64 value = table_get(&set->by_hash, *key);
		const struct intern_entry *entry;

		if (!value)
			return INTERN_NONE;
		entry = set->entries.at[value - 1];
		if (entry->size == size && (!size || !memcmp(entry->data, data, size)))
			return (u32)(value - 1);
	}
}

u32 intern_find(const struct intern *set, const void *data, size_t size)
{
	u64 key;

	return search(set, data, size, &key);
}

u32 intern_add(struct intern *set, const void *data, size_t size)
{
	struct intern_entry *entry;
	u32 number;
	u64 key;

	number = search(set, data, size, &key);
	if (number != INTERN_NONE)
		return number;
	if (set->entries.len == INTERN_NONE || !vec_reserve(&set->entries, 1))
		return INTERN_NONE;
	entry = malloc(sizeof(*entry) + size + 1);
	if (!entry || !table_put(&set->by_hash, key, set->entries.len + 1)) {
		free(entry);
		return INTERN_NONE;
	}
	entry->size = size;
	if (size)
		memcpy(entry->data, data, size);
	entry->data[size] = '\0';
	set->entries.at[set->entries.len] = entry;
	return (u32)set->entries.len++;
}

u32 intern_add_str(struct intern *set, const char *str)
{
	return intern_add(set, str, strlen(str));
}

const void *intern_get(const struct intern *set, u32 number)
{
	return set->entries.at[number]->data;
}

const void *intern_keep(struct intern *set, const void *data, size_t size)
{
	u32 number = intern_add(set, data, size);

	return number == INTERN_NONE ? NULL : intern_get(set, number);
}

size_t intern_size(const struct intern *set, u32 number)
{
	return set->entries.at[number]->size;
}

void intern_deinit(struct intern *set)
{
	vec_for_each(entry, &set->entries)
		free(*entry);
	vec_deinit(&set->entries);
	table_deinit(&set->by_hash);
}
