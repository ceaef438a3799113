// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/hotspot/memory.h"

#define SMALLEST_PAGE 4096

void jvm_read(struct jvm_memory *memory, u64 address, void *to, size_t size)
{
	if (!memory->failed && (!size || memory->read(memory->context, address, to, size)))
		return;
	memory->failed = true;
	memset(to, 0, size);
}

u64 jvm_read_number(struct jvm_memory *memory, u64 address, size_t size)
{
	u64 value = 0;

	jvm_read(memory, address, &value, size);
	return value;
}

void jvm_read_text(struct jvm_memory *memory, u64 address, char *to, size_t size)
{
	/* The next page need not be mapped, if the text ends in this one. */
	size_t first = min(size - 1, (size_t)(SMALLEST_PAGE - address % SMALLEST_PAGE));

	jvm_read(memory, address, to, first);
	if (!memchr(to, 0, first))
		jvm_read(memory, address + first, to + first, size - 1 - first);
	to[size - 1] = 0;
}

void *jvm_read_range(struct jvm_memory *memory, u64 start, u64 end, size_t most)
{
	void *copy = !memory->failed && end - start <= most ? malloc(end - start + 1) : NULL;

	if (copy)
		jvm_read(memory, start, copy, end - start);
	if (copy && !memory->failed)
		return copy;
	free(copy);
	memory->failed = true;
	return NULL;
}
