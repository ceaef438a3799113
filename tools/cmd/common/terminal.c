// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/terminal.h"

#include <langinfo.h>
#include <string.h>
#include <sys/ioctl.h>
#include <wchar.h>

#include "base/text.h"

#define DEFAULT_WIDTH 80
#define LEAST_WIDTH 60
#define DEFAULT_HEIGHT 24
#define LEAST_HEIGHT 16

static struct winsize window_size(void)
{
	struct winsize size;

	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) ? (struct winsize){ 0 } : size;
}

static size_t size_from(const char *variable, size_t otherwise)
{
	const char *text = getenv(variable);
	u64 size;

	return text && text_parse_u64(text, UINT16_MAX, &size) && size ? (size_t)size : otherwise;
}

size_t terminal_width(void)
{
	return max(size_from("COLUMNS", window_size().ws_col ?: DEFAULT_WIDTH),
		   (size_t)LEAST_WIDTH);
}

size_t terminal_height(void)
{
	return max(size_from("LINES", window_size().ws_row ?: DEFAULT_HEIGHT),
		   (size_t)LEAST_HEIGHT);
}

bool terminal_is_unicode(void)
{
	return !strcmp(nl_langinfo(CODESET), "UTF-8");
}

size_t terminal_fit(const char *text, size_t len, size_t room, size_t *used)
{
	size_t at = 0;

	for (*used = 0; at < len;) {
		size_t size = max(text_char_len(text + at, len - at), (size_t)1);
		wchar_t wide = 0;
		size_t width = 1;

		if (size > 1 && mbtowc(&wide, text + at, size) > 0 && wcwidth(wide) >= 0)
			width = (size_t)wcwidth(wide);
		if (*used + width > room)
			break;
		*used += width;
		at += size;
	}
	return at;
}

size_t terminal_columns(const char *text, size_t len)
{
	size_t used;

	terminal_fit(text, len, SIZE_MAX, &used);
	return used;
}

size_t terminal_add_within(struct buf *buf, const char *text, size_t len, size_t room)
{
	size_t all = terminal_columns(text, len), head, skipped, tail;

	if (all <= room) {
		buf_add(buf, text, len);
		return all;
	}
	buf_add(buf, text, terminal_fit(text, len, room / 2, &head));
	buf_add_str(buf, terminal_is_unicode() ? "…" : "~");
	tail = terminal_fit(text, len, all - (room - head - 1), &skipped);
	/* A wide character lies across the cut. */
	if (head + 1 + all - skipped > room)
		tail = terminal_fit(text, len, skipped + 2, &skipped);
	buf_add(buf, text + tail, len - tail);
	return head + 1 + all - skipped;
}
