// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/sysprof_names.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "capture/runtime_frame.h"

/* No processor has these addresses. */
#define MADE_UP_BASE 0xd000000000000000ULL
#define MADE_UP_MASK 0xf000000000000000ULL
/* From here up, an address marks a change between kernel and user code. */
#define FIRST_MARKER ((u64)-4095)

struct spot {
	u64 pid, address;
};

/* The file is an array of these in order, one of all zeros, and then the strings. */
struct packed_name {
	u64 begin, end;
	u32 pid;
	u32 name, tag; /* offsets in the file */
	u32 padding;
};

static bool is_free_for(const struct sysprof_names *names, u32 pid, u64 address,
			const struct profile_frame *frame)
{
	struct spot spot = { .pid = pid, .address = address };
	u32 number = intern_find(&names->spots, &spot, sizeof(spot));

	return number >= names->frames.len ||
	       names->frames.at[number]->function_id == frame->function_id;
}

/* Releases disagree on whether a range includes its end, so the neighbours count too. */
static bool keeps_address(const struct sysprof_names *names, u32 pid,
			  const struct profile_frame *frame)
{
	u64 address = frame->address;

	return !frame->inlined && address && address < FIRST_MARKER &&
	       (address & MADE_UP_MASK) != MADE_UP_BASE &&
	       is_free_for(names, pid, address, frame) &&
	       is_free_for(names, pid, address - 1, frame) &&
	       is_free_for(names, pid, address + 1, frame);
}

u64 sysprof_names_add(struct sysprof_names *names, u32 pid, const struct profile_frame *frame)
{
	struct spot spot = { .pid = pid, .address = frame->address };
	u32 number;

	if (!keeps_address(names, pid, frame))
		spot.address = MADE_UP_BASE + 2ULL * frame->function_id;
	number = intern_add(&names->spots, &spot, sizeof(spot));
	if (number == INTERN_NONE ||
	    (number == names->frames.len && !vec_push(&names->frames, frame)))
		names->failed = true;
	return spot.address;
}

static int by_location(const void *left, const void *right)
{
	const struct packed_name *a = left, *b = right;

	return compare(a->pid, b->pid) ?: compare(a->begin, b->begin);
}

static u32 add_string_once(struct buf *file, u32 *offset, const char *text)
{
	if (!*offset) {
		*offset = (u32)file->len;
		text_add_printable(file, text);
		buf_add_char(file, '\0');
	}
	return *offset;
}

struct error *sysprof_names_encode(const struct sysprof_names *names, const struct profile *profile,
				   struct buf *file)
{
	AUTO_FREE u32 *functions = calloc(profile->nr_functions + 1, sizeof(u32));
	AUTO_FREE u32 *tags = calloc(profile->files.len + 1, sizeof(u32));
	size_t count = names->frames.len;

	buf_add_zeros(file, (count + 1) * sizeof(struct packed_name));
	if (names->failed || file->failed || !functions || !tags)
		return error_oom();
	for (u32 i = 0; i < count; i++) {
		const struct spot *spot = intern_get(&names->spots, i);
		const struct profile_frame *frame = names->frames.at[i];
		struct packed_name packed = { .begin = spot->address,
					      .end = spot->address + 1,
					      .pid = (u32)spot->pid };

		packed.name =
			add_string_once(file, &functions[frame->function_id], frame->function);
		if (frame->file != PROFILE_NONE)
			packed.tag = add_string_once(
				file, &tags[frame->file],
				frame->language ? language_name(frame->language) :
						  basename(profile->files.at[frame->file].path));
		memcpy(file->data + i * sizeof(packed), &packed, sizeof(packed));
	}
	if (file->len > UINT32_MAX)
		return error_new(EFBIG,
				 "too many names for a Sysprof capture; narrow it with --ns");
	qsort(file->data, count, sizeof(struct packed_name), by_location);
	return file->failed ? error_oom() : NULL;
}

void sysprof_names_deinit(struct sysprof_names *names)
{
	intern_deinit(&names->spots);
	vec_deinit(&names->frames);
}
