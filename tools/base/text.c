// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/text.h"

#include <string.h>

/* The length of the character at @text and its code point, or 0 if it is not valid. */
static size_t decode(const char *text, size_t size, u32 *point)
{
	static const u32 least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const u8 *bytes = (const u8 *)text;
	size_t len;

	*point = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;
	len = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	if (len > size)
		return 0;
	*point &= 0x7fU >> len;
	for (size_t i = 1; i < len; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*point = *point << 6 | (bytes[i] & 0x3f);
	}
	if (*point < least[len] || *point > 0x10ffff || (*point >= 0xd800 && *point <= 0xdfff))
		return 0;
	return len;
}

/* Controls, line and paragraph separators, and the marks that change the direction of text. */
static bool is_control(u32 point)
{
	return point < 0x20 || (point >= 0x7f && point < 0xa0) || point == 0x61c ||
	       point == 0x200e || point == 0x200f || (point >= 0x2028 && point <= 0x202e) ||
	       (point >= 0x2066 && point <= 0x2069);
}

size_t text_char_len(const char *text, size_t size)
{
	u32 point;

	return decode(text, size, &point);
}

enum style {
	STYLE_UTF8,
	STYLE_JSON,
	STYLE_PRINTABLE,
	STYLE_QUOTED,
};

static bool is_plain(enum style style, u32 point)
{
	if (style == STYLE_UTF8)
		return true;
	if (point == '"' || point == '\\')
		return style == STYLE_PRINTABLE;
	return !is_control(point) && (point != '<' || style != STYLE_JSON);
}

/* @len is 0 for a byte that is not UTF-8. */
static void add_escape(struct buf *buf, enum style style, const char *text, size_t len, u32 point)
{
	if (point == '"' || point == '\\')
		buf_printf(buf, "\\%c", *text);
	else if (!len && (style == STYLE_UTF8 || style == STYLE_JSON))
		buf_add_str(buf, REPLACEMENT_CHARACTER);
	else if (style == STYLE_JSON)
		buf_printf(buf, "\\u%04x", point);
	else
		for (size_t i = 0; i < max(len, (size_t)1); i++)
			buf_printf(buf, "\\x%02x", (u8)text[i]);
}

static void add_styled(struct buf *buf, enum style style, const char *text)
{
	const char *end = text + strlen(text);
	const char *run = text;

	while (text < end) {
		u32 point;
		size_t len = decode(text, (size_t)(end - text), &point);

		if (len && is_plain(style, point)) {
			text += len;
			continue;
		}
		buf_add(buf, run, (size_t)(text - run));
		add_escape(buf, style, text, len, len ? point : 0);
		text += max(len, (size_t)1);
		run = text;
	}
	buf_add(buf, run, (size_t)(end - run));
}

void text_add_utf8(struct buf *buf, const char *text)
{
	add_styled(buf, STYLE_UTF8, text);
}

void text_add_json(struct buf *buf, const char *text)
{
	buf_add_char(buf, '"');
	add_styled(buf, STYLE_JSON, text);
	buf_add_char(buf, '"');
}

void text_add_printable(struct buf *buf, const char *text)
{
	add_styled(buf, STYLE_PRINTABLE, text);
}

void text_add_quoted(struct buf *buf, const char *text)
{
	buf_add_char(buf, '"');
	add_styled(buf, STYLE_QUOTED, text);
	buf_add_char(buf, '"');
}

void text_add_hex(struct buf *buf, const void *data, size_t size)
{
	static const char digits[] = "0123456789abcdef";
	const u8 *bytes = data;

	for (size_t i = 0; i < size; i++) {
		buf_add_char(buf, digits[bytes[i] >> 4]);
		buf_add_char(buf, digits[bytes[i] & 0xf]);
	}
}

bool text_parse_u64(const char *text, u64 limit, u64 *value)
{
	u64 sum = 0;

	do {
		if (*text < '0' || *text > '9' || __builtin_mul_overflow(sum, 10, &sum) ||
		    __builtin_add_overflow(sum, *text - '0', &sum) || sum > limit)
			return false;
	} while (*++text);
	*value = sum;
	return true;
}

const char *text_skip_prefix(const char *text, const char *prefix)
{
	size_t len = strlen(prefix);

	return strncmp(text, prefix, len) ? NULL : text + len;
}
