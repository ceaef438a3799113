// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/runtime_frame.h"

#include <string.h>
#include <sys/random.h>

#include "base/hash.h"

const char *language_name(unsigned int language)
{
	static const char *const names[] = { [NSD_LANGUAGE_NATIVE] = "native",
					     [NSD_LANGUAGE_PYTHON] = "python",
					     [NSD_LANGUAGE_JAVA] = "java" };

	return language < ARRAY_SIZE(names) ? names[language] : "other";
}

u64 runtime_frame_id(const struct runtime_frame *frame)
{
	/* With a known seed, one container could choose a name that takes the id of another's. */
	static u64 seed;
	u64 hash = table_key(frame->line, (u32)frame->language << 16 | frame->flags);

	if (!seed && getrandom(&seed, sizeof(seed), GRND_INSECURE) < 0)
		seed = (uintptr_t)&seed;
	hash ^= seed;
	hash = hash_bytes(frame->source, strlen(frame->source), hash);
	return hash_bytes(frame->function, strlen(frame->function), hash) | NSD_CHAIN_FRAME;
}

const struct nsd_header *runtime_frame_put(struct buf *buf, const struct runtime_frame *frame,
					   u64 timestamp)
{
	struct nsd_frame fixed = { .frame_id = frame->id,
				   .line = frame->line,
				   .language = frame->language,
				   .flags = frame->flags };
	size_t at = record_begin(buf, NSD_FRAME);

	fixed.function = record_add_text(buf, at, frame->function);
	fixed.source = record_add_text(buf, at, frame->source);
	return record_end(buf, at, &fixed, timestamp);
}

void told_frames_begin_sample(struct told_frames *told, size_t count)
{
	if (told->ids.len + count > NSD_FRAMES_KEPT)
		told_frames_deinit(told);
}

bool told_frames_add(struct told_frames *told, u64 id)
{
	if (table_get(&told->ids, id))
		return false;
	/* Without memory, every frame is told again. */
	if (!table_put(&told->ids, id, 1))
		told_frames_deinit(told);
	return true;
}

void told_frames_deinit(struct told_frames *told)
{
	table_deinit(&told->ids);
}
