// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/build_id.h"

#include <string.h>

#include "base/hash.h"
#include "base/text.h"

#define PERF_ID_SIZE 20

void build_id_set(struct build_id *id, const void *bytes, size_t size)
{
	*id = (struct build_id){ 0 };
	if (!size || size > BUILD_ID_MAX)
		return;
	id->size = (u32)size;
	memcpy(id->bytes, bytes, size);
}

bool build_id_matches(const struct build_id *a, const struct build_id *b)
{
	if (!a->size || !b->size)
		return false;
	if (a->size == b->size)
		return !memcmp(a->bytes, b->bytes, a->size);
	return (a->size == PERF_ID_SIZE || b->size == PERF_ID_SIZE) &&
	       !memcmp(a->bytes, b->bytes, PERF_ID_SIZE);
}

u64 build_id_key(const struct build_id *id)
{
	return hash_bytes(id->bytes, PERF_ID_SIZE, 0);
}

void build_id_add_path(struct buf *buf, const struct build_id *id)
{
	buf_add_str(buf, ".build-id/");
	text_add_hex(buf, id->bytes, 1);
	buf_add_char(buf, '/');
	text_add_hex(buf, id->bytes + 1, id->size - 1);
}
