/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a JVM's memory, which changes meanwhile and is not trusted. */
#ifndef NSDUMP_STACKS_HOTSPOT_MEMORY_H
#define NSDUMP_STACKS_HOTSPOT_MEMORY_H

#include "base/slice.h"

/* A read that fails gives zeros and sets `failed`, so one check after many reads is enough. */
struct jvm_memory {
	/* All of the bytes, or false. It may block. */
	bool (*read)(void *context, u64 address, void *to, size_t size);
	void *context;
	bool failed;
};

void jvm_read(struct jvm_memory *memory, u64 address, void *to, size_t size);
/* An unsigned number of @size bytes, at most 8. */
u64 jvm_read_number(struct jvm_memory *memory, u64 address, size_t size);
/* A C string, cut to fit. */
void jvm_read_text(struct jvm_memory *memory, u64 address, char *to, size_t size);
/* The bytes from @start to @end, from malloc(). NULL, as a failure, if they are more than @most. */
void *jvm_read_range(struct jvm_memory *memory, u64 start, u64 end, size_t most);

static inline u64 jvm_read_word(struct jvm_memory *memory, u64 address)
{
	return jvm_read_number(memory, address, sizeof(u64));
}

/* A field of a structure that was copied. 0 if it lies outside. */
static inline u64 jvm_field(struct slice copy, u64 offset, size_t size)
{
	u64 value = 0;

	if (offset <= copy.len && size <= copy.len - offset)
		memcpy(&value, copy.at + offset, size);
	return value;
}

#endif
