// SPDX-License-Identifier: GPL-2.0-or-later
/* The input as a writer's file, which grows once, and as what a capture has of one. */
#include "base/open.h"
#include "fuzz/fuzz.h"
#include "symbols/jitdump.h"
#include "symbols/jitdump_file.h"

static void search(struct slice reduced)
{
	struct jitdump dump = { 0 };

	fuzz_require(!jitdump_parse(&dump, reduced));
	vec_for_each(code, &dump.code) {
		struct jitdump_query query = { .address = code->end - 1,
					       .pid = code->pid,
					       .time = code->time };
		bool ambiguous;
		const struct jit_code *found = jitdump_find(&dump, &query, &ambiguous);

		fuzz_require(!found ||
			     (found->time == code->time && found->end > query.address &&
			      found->start <= query.address && strlen(found->name) < reduced.len));
		query.undated = true;
		found = jitdump_find(&dump, &query, &ambiguous);
		fuzz_require(!code->name || ambiguous ||
			     (found && !strcmp(found->name, code->name)));
	}
	jitdump_deinit(&dump);
}

static void read_in_two(const u8 *data, size_t size)
{
	CLEANUP(buf_deinit) struct buf reduced = { 0 };
	struct jitdump_progress progress = { 0 };
	AUTO_CLOSE int part = open_in_memory(data, size / 2);
	AUTO_CLOSE int whole = open_in_memory(data, size);
	struct jitdump_buffer buffer = {
		.bytes = { .at = (const char *)data + size / 2, .len = size - size / 2 },
		.file_size = size / 2,
	};
	const char *detail;

	jitdump_reduce(part, NULL, &progress, &reduced, &detail);
	jitdump_reduce(part, &buffer, &progress, &reduced, &detail);
	jitdump_reduce(whole, NULL, &progress, &reduced, &detail);
	fuzz_require(progress.reduced == reduced.len && reduced.len <= 2 * size + 96);
	search((struct slice){ .at = reduced.data, .len = reduced.len });
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	search((struct slice){ .at = (const char *)data, .len = size });
	read_in_two(data, size);
	return 0;
}
