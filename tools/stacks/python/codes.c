// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/python/codes.h"

#include "base/cursor.h"
#include "stacks/python/lines.h"

#define GENERATION_USUAL ((size_t)4 << 20)
#define GENERATION_MAX ((size_t)32 << 20)
#define REPLACEMENT_CHARACTER 0xfffd

struct known_code {
	const char *name, *file;
	struct python_lines lines;
	char bytes[]; /* of those three */
};

static void add_character(struct buf *out, u32 point)
{
	int more;

	if (!point || point > 0x10ffff || (point >= 0xd800 && point < 0xe000))
		point = REPLACEMENT_CHARACTER;
	more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
	buf_add_char(out, (char)((more ? 0xff80 >> more : 0) | point >> 6 * more));
	while (more--)
		buf_add_char(out, (char)(0x80 | (point >> 6 * more & 0x3f)));
}

static struct cursor take_text(struct cursor *c, struct python_text text)
{
	struct cursor bytes = cursor_split(c, text.size, 1);

	cursor_take(c, ALIGN_UP((size_t)text.size, 8) - text.size, 1);
	return bytes;
}

/* Appends it as UTF-8, with its NUL. */
static void add_string(struct buf *out, struct cursor *c, struct python_text text)
{
	struct cursor characters = take_text(c, text);

	c->overrun |= text.width != 1 && text.width != 2 && text.width != 4;
	while (characters.left && !c->overrun)
		add_character(out, text.width == 4 ? cursor_u32(&characters) :
				   text.width == 2 ? cursor_u16(&characters) :
						     (u8)*cursor_take(&characters, 1, 1));
	if (text.is_cut)
		buf_add_str(out, "...");
	buf_add_char(out, '\0');
}

void python_codes_add(struct python_codes *codes, struct slice record)
{
	struct cursor c = { .at = record.at, .left = record.len }, table;
	const struct python_code *sent = (const void *)cursor_take(&c, 1, sizeof(*sent));
	CLEANUP(buf_deinit) struct buf bytes = { 0 };
	struct known_code *code;

	if (!sent || codes->bytes > GENERATION_MAX || table_get(&codes->present, sent->id))
		return;
	add_string(&bytes, &c, sent->name);
	add_string(&bytes, &c, sent->file);
	table = take_text(&c, sent->lines);
	buf_add(&bytes, table.at, table.left);
	code = c.overrun || bytes.failed ? NULL : malloc(sizeof(*code) + bytes.len);
	if (!code || !table_put_ptr(&codes->present, sent->id, code))
		return free(code);
	code->name = memcpy(code->bytes, bytes.data, bytes.len);
	code->file = strchr(code->name, '\0') + 1;
	code->lines = (struct python_lines){
		.table = { .at = strchr(code->file, '\0') + 1, .len = table.left },
		.is_cut = sent->lines.is_cut,
		.first_line = sent->first_line,
		.minor = sent->minor,
	};
	codes->bytes += sizeof(*code) + bytes.len;
}

bool python_codes_find(struct python_codes *codes, const struct python_frame *frame,
		       struct runtime_frame *found)
{
	const struct known_code *code = table_get_ptr(&codes->present, frame->code) ?:
						table_get_ptr(&codes->former, frame->code);
	struct recent_frame *recent =
		&codes->recent[(frame->code + (u32)frame->position / 2) % PYTHON_RECENT_FRAMES];

	if (!code)
		return false;
	*found = (struct runtime_frame){ .function = code->name,
					 .source = code->file,
					 .language = NSD_LANGUAGE_PYTHON };
	if (!recent->id || recent->code != frame->code || recent->position != frame->position) {
		found->line = python_line_at(&code->lines, frame->position);
		*recent = (struct recent_frame){ .code = frame->code,
						 .id = runtime_frame_id(found),
						 .position = frame->position,
						 .line = found->line };
	}
	found->line = recent->line;
	found->id = recent->id;
	return true;
}

bool python_codes_are_many(const struct python_codes *codes)
{
	return codes->bytes > GENERATION_USUAL;
}

void python_codes_begin_generation(struct python_codes *codes)
{
	table_for_each(slot, &codes->former)
		free(slot->pointer);
	table_deinit(&codes->former);
	codes->former = codes->present;
	codes->present = (struct table){ 0 };
	codes->bytes = 0;
}

void python_codes_deinit(struct python_codes *codes)
{
	python_codes_begin_generation(codes);
	python_codes_begin_generation(codes);
}
