// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_script/frames.h"

#include <string.h>

#include "capture/record.h"
#include "import/perf_script/words.h"

#define KERNEL_HALF 0xff00000000000000ULL
#define INLINE_MARK "->"
#define MAX_INLINED 256

struct script_frame {
	u64 address;
	struct slice function; /* empty if it is not known */
	struct slice path;
};

/* Splits off the last group in parentheses, which may hold more, as in "(/bin/x (deleted))". */
static struct slice take_path(struct slice *text)
{
	const char *end = slice_end(*text);
	size_t depth = 0;

	if (!slice_ends(*text, ")"))
		return (struct slice){ .at = end };
	for (const char *at = end; at > text->at;) {
		depth += *--at == ')';
		if (*at != '(' || --depth)
			continue;
		if (at > text->at && at[-1] != ' ')
			break;
		*text = slice_trim(slice_between(text->at, at));
		return slice_between(at + 1, end - 1);
	}
	return (struct slice){ .at = end };
}

static struct slice without_offset(struct slice text)
{
	const char *plus = text.len ? memrchr(text.at, '+', text.len) : NULL;
	u64 offset;

	if (plus && slice_starts(slice_between(plus, slice_end(text)), "+0x") &&
	    parse_number(slice_between(plus + 3, slice_end(text)), 16, &offset))
		return slice_between(text.at, plus);
	return text;
}

static struct slice unless(struct slice text, const char *placeholder)
{
	return slice_is(text, placeholder) ? (struct slice){ .at = text.at } : text;
}

/* @text starts with an address. */
static struct script_frame parse_frame(struct slice text)
{
	struct script_frame frame = { 0 };
	struct word address;

	take_word(&text, &address);
	parse_number(address.text, 16, &frame.address);
	text = slice_trim(text);
	frame.path = unless(unless(without_offset(take_path(&text)), "[unknown]"), "inlined");
	frame.function = unless(without_offset(text), "[unknown]");
	return frame;
}

static struct nsd_span add_slice(struct buf *out, size_t at, struct slice text)
{
	struct nsd_span span = { .offset = (u32)(out->len - at), .size = (u32)text.len + 1 };

	if (!text.len)
		return (struct nsd_span){ 0 };
	buf_add(out, text.at, text.len);
	buf_add_zeros(out, ALIGN_UP(span.size, NSD_RECORD_ALIGN) - text.len);
	return span;
}

static void put_frame(struct script_frames *frames, const struct script_frame *frame,
		      struct slice function, u64 time)
{
	struct nsd_frame fixed = { .frame_id = ++frames->last_id, .address = frame->address };
	size_t at = record_begin(frames->out, NSD_FRAME);

	fixed.function = add_slice(frames->out, at, function);
	fixed.path = add_slice(frames->out, at, frame->path);
	record_end(frames->out, at, &fixed, time);
}

/* Some releases of perf print the kernel's addresses as offsets into its file. */
static bool in_kernel(const struct script_frame *frame)
{
	struct slice path = frame->path;
	const char *slash = path.len ? memrchr(path.at, '/', path.len) : NULL;

	if (slash)
		path = slice_between(slash + 1, slice_end(path));
	return (frame->address >= KERNEL_HALF && !slice_starts(path, "[vsyscall]")) ||
	       slice_starts(path, "[kernel.") || slice_starts(path, "vmlinux") ||
	       slice_ends(path, ".ko") || slice_find(path, ".ko.");
}

/* A JVM's map names inlined code "Outer::a->Inner::b". */
static bool has_inlined_java(const struct script_frame *frame)
{
	return slice_ends(frame->path, ".map") && slice_find(frame->function, "::") &&
	       !slice_find(frame->function, " ") && !slice_find(frame->function, "operator->");
}

/* The outermost frame gets the first id. */
static struct frame_range put_frames(struct script_frames *frames, struct slice line, u64 time)
{
	struct frame_range range = { .first_id = frames->last_id + 1, .count = 1 };
	struct script_frame frame = parse_frame(line);
	struct slice rest;
	const char *mark;
	bool split;

	range.in_kernel = in_kernel(&frame);
	frames->has_user_names |= frame.function.len && !range.in_kernel;
	split = has_inlined_java(&frame);
	rest = frame.function;
	while (split && range.count < MAX_INLINED && (mark = slice_find(rest, INLINE_MARK))) {
		put_frame(frames, &frame, slice_between(rest.at, mark), time);
		rest = slice_between(mark + strlen(INLINE_MARK), slice_end(rest));
		range.count++;
	}
	put_frame(frames, &frame, rest, time);
	return range;
}

bool script_frames_add(struct script_frames *frames, struct slice line, u64 time)
{
	u32 number = intern_add(&frames->lines, line.at, line.len);
	struct frame_range range;

	if (number == frames->ranges.len)
		frames->out->failed |= !vec_push(&frames->ranges, put_frames(frames, line, time));
	if (number >= frames->ranges.len || !vec_reserve(&frames->chain, MAX_INLINED)) {
		frames->out->failed = true;
		return true;
	}
	range = frames->ranges.at[number];
	if (frames->chain.len + range.count > SCRIPT_MAX_FRAMES)
		return false;
	for (u32 i = range.count; i; i--)
		frames->chain.at[frames->chain.len++] = range.first_id + i - 1;
	/* An inlined frame names no file, but all that lies above a kernel frame is the kernel's. */
	if (range.in_kernel)
		frames->nr_kernel = frames->chain.len;
	return true;
}

void script_frames_deinit(struct script_frames *frames)
{
	intern_deinit(&frames->lines);
	vec_deinit(&frames->ranges);
	vec_deinit(&frames->chain);
}
