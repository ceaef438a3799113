// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/runtime.h"

#include <string.h>

#include "elf/unwind_table.h"
#include "stacks/hotspot/hotspot.h"
#include "stacks/python/python.h"

const struct runtime *const runtimes[RUNTIMES_MAX + 1] = {
	&hotspot_runtime,
	&python_runtime,
};

void runtime_describe(const struct elf_file *file, struct buf *out)
{
	for (size_t i = 0; runtimes[i]; i++) {
		struct runtime_facts facts = { .runtime = i };

		if (runtimes[i]->recognize(file, facts.own))
			return buf_add(out, &facts, sizeof(facts));
	}
}

bool runtime_facts_of(const struct unwind_table *table, struct runtime_facts *facts)
{
	if (!table || table->description.len != sizeof(*facts))
		return false;
	memcpy(facts, table->description.at, sizeof(*facts));
	return facts->runtime < RUNTIMES_MAX && runtimes[facts->runtime];
}

int runtime_likely_in(const char *path)
{
	const char *slash = strrchr(path, '/');

	for (int i = 0; slash && runtimes[i]; i++)
		if (runtimes[i]->is_likely_name(slash + 1))
			return i;
	return -1;
}

static bool has_room(struct runtime_chain *chain)
{
	chain->is_truncated |= chain->count == RUNTIME_CHAIN_MAX;
	return chain->count < RUNTIME_CHAIN_MAX;
}

void runtime_chain_add_native(struct runtime_chain *chain, const struct unwind_frame *frame,
			      bool is_internal)
{
	/* Only a leaf that is in no mapping can have these bits. */
	u64 address = (frame->address + (chain->count && !frame->is_return)) &
		      ~(NSD_CHAIN_FRAME | NSD_CHAIN_INTERNAL);

	if (has_room(chain))
		chain->entries[chain->count++] = address | (is_internal ? NSD_CHAIN_INTERNAL : 0);
}

void runtime_chain_add_frame(struct runtime_chain *chain, const struct runtime_frame *frame)
{
	if (!has_room(chain))
		return;
	chain->frames[chain->count] = *frame;
	chain->entries[chain->count++] = frame->id;
}
