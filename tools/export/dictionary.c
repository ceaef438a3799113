// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/dictionary.h"

#include "base/text.h"
#include "capture/runtime_frame.h"
#include "export/protobuf.h"

enum {
	LINE_FUNCTION = 1,
	LINE_NUMBER = 2
};

/* With a tag for each field, and the longest varints, an entry is at most this much larger. */
#define ENTRY_OVERHEAD 16

void dictionary_deinit(struct dictionary *dictionary)
{
	intern_deinit(&dictionary->strings);
	intern_deinit(&dictionary->functions);
	intern_deinit(&dictionary->mappings);
	intern_deinit(&dictionary->locations);
	table_deinit(&dictionary->by_frame);
	buf_deinit(&dictionary->location);
	buf_deinit(&dictionary->text);
}

static u32 add_entry(struct dictionary *dictionary, struct intern *table, const void *data,
		     size_t size)
{
	size_t count = table->entries.len;
	u32 index = intern_add(table, data, size);

	if (index == count)
		dictionary->bytes += size + size / 4 + ENTRY_OVERHEAD;
	dictionary->failed |= index == INTERN_NONE;
	return index;
}

u32 dictionary_string(struct dictionary *dictionary, const char *text)
{
	struct buf *printable = &dictionary->text;

	if (!dictionary->strings.entries.len)
		add_entry(dictionary, &dictionary->strings, "", 0);
	printable->len = 0;
	text_add_printable(printable, text);
	dictionary->failed |= printable->failed;
	return add_entry(dictionary, &dictionary->strings, buf_str(printable),
			 strlen(buf_str(printable)));
}

/* A frame that came with its name has no mapping: its language, or else its file, stands for one. */
u32 dictionary_mapping(struct dictionary *dictionary, u32 frame_number)
{
	const struct profile *profile = dictionary->profile;
	const struct profile_frame *frame = &profile->frames.at[frame_number];
	const struct profile_file *file = &profile->files.at[frame->file];
	struct dictionary_mapping mapping = { 0 };
	char language[16];

	if (dictionary->has_addresses && frame->mapping != PROFILE_NONE) {
		const struct profile_mapping *mapped = &profile->mappings.at[frame->mapping];

		mapping.start = mapped->start;
		mapping.limit = mapped->start + mapped->length;
		mapping.offset = mapped->offset;
	}
	snprintf(language, sizeof(language), "[%s]", language_name(frame->language));
	mapping.path = dictionary_string(dictionary, frame->language ? language : file->path);
	mapping.build_id = dictionary_string(dictionary, file->build_id);
	return 1 + add_entry(dictionary, &dictionary->mappings, &mapping, sizeof(mapping));
}

static void begin_location(struct dictionary *dictionary, const struct dictionary_location *head)
{
	dictionary->location.len = 0;
	buf_add(&dictionary->location, head, sizeof(*head));
}

static void add_line(struct dictionary *dictionary, const struct profile_frame *frame)
{
	struct dictionary_function function = { 0 };
	struct dictionary_line line = { .line = frame->line };

	function.name = dictionary_string(dictionary, frame->function);
	if (dictionary->has_addresses)
		function.system_name = dictionary_string(dictionary, frame->symbol);
	function.source = dictionary_string(dictionary, frame->source);
	line.function =
		1 + add_entry(dictionary, &dictionary->functions, &function, sizeof(function));
	buf_add(&dictionary->location, &line, sizeof(line));
}

static u32 end_location(struct dictionary *dictionary)
{
	const struct buf *location = &dictionary->location;

	dictionary->failed |= location->failed;
	if (location->failed)
		return 0;
	return 1 + add_entry(dictionary, &dictionary->locations, location->data, location->len);
}

u32 dictionary_mark(struct dictionary *dictionary, const char *name)
{
	begin_location(dictionary, &(struct dictionary_location){ 0 });
	add_line(dictionary,
		 &(struct profile_frame){ .function = name, .symbol = "", .source = "" });
	return end_location(dictionary);
}

static u32 add_location(struct dictionary *dictionary, const u32 *frames, u32 count)
{
	const struct profile_frame *all = dictionary->profile->frames.at, *first = &all[frames[0]];

	begin_location(dictionary,
		       &(struct dictionary_location){
			       .address = dictionary->has_addresses ? first->address : 0,
			       .mapping = dictionary_mapping(dictionary, frames[0]),
			       .language = first->language,
			       .is_kernel = first->kernel });
	for (u32 i = 0; i < count; i++)
		add_line(dictionary, &all[frames[i]]);
	return end_location(dictionary);
}

/* Most locations are one frame, and have been met before. */
static u32 find_location(struct dictionary *dictionary, const u32 *frames, u32 count)
{
	u32 id = count == 1 ? (u32)table_get(&dictionary->by_frame, frames[0]) : 0;

	if (id)
		return id;
	id = add_location(dictionary, frames, count);
	dictionary->failed |=
		!id || (count == 1 && !table_put(&dictionary->by_frame, frames[0], id));
	return id;
}

void dictionary_add_frames(struct dictionary *dictionary, const u32 *frames, u32 count,
			   struct buf *ids)
{
	for (u32 first = 0, i = 0; i < count; i++) {
		if (dictionary->profile->frames.at[frames[i]].inlined && i + 1 < count)
			continue;
		buf_add_varint(ids, find_location(dictionary, &frames[first], i + 1 - first));
		first = i + 1;
	}
}

void dictionary_add_lines(const struct dictionary *dictionary, u32 index, struct buf *out,
			  u32 field)
{
	const struct dictionary_location *location = intern_get(&dictionary->locations, index);
	size_t count = (intern_size(&dictionary->locations, index) - sizeof(*location)) /
		       sizeof(*location->lines);

	for (size_t i = 0; i < count; i++) {
		size_t begun = pb_begin(out, field);

		pb_int(out, LINE_FUNCTION, location->lines[i].function);
		pb_int(out, LINE_NUMBER, location->lines[i].line);
		pb_end(out, begun);
	}
}

void dictionary_add_strings(const struct dictionary *dictionary, struct buf *out, u32 field)
{
	const struct intern *strings = &dictionary->strings;

	for (u32 i = 0; i < strings->entries.len; i++)
		pb_bytes(out, field, intern_get(strings, i), intern_size(strings, i));
	out->failed |= dictionary->failed;
}
