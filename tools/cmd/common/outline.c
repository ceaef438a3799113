// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/outline.h"

#include <langinfo.h>
#include <string.h>
#include <sys/ioctl.h>
#include <wchar.h>

#include "base/text.h"
#include "cmd/common/cli.h"

#define DEFAULT_WIDTH 80
#define LEAST_WIDTH 60
#define BRANCH_WIDTH 2
/* What the branches always leave for words. */
#define ROOM_FOR_WORDS 36

struct glyphs {
	const char *through, *branch, *last, *boundary, *last_boundary;
};

static const struct glyphs unicode = {
	.through = "│ ", .branch = "├─", .last = "└─", .boundary = "╞═", .last_boundary = "╘═"
};
static const struct glyphs ascii = {
	.through = "| ", .branch = "|-", .last = "`-", .boundary = "|=", .last_boundary = "`="
};

static const char *const colours[] = {
	[OUTLINE_PLAIN] = "",
	[OUTLINE_BOUNDARY] = "\033[1;36m",
	[OUTLINE_FADED] = "\033[2m",
};

static size_t terminal_width(void)
{
	const char *columns = getenv("COLUMNS");
	struct winsize size;
	u64 width;

	if (columns && text_parse_u64(columns, UINT16_MAX, &width) && width)
		return (size_t)width;
	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_col)
		return size.ws_col;
	return DEFAULT_WIDTH;
}

void outline_init(struct outline *outline, struct buf *buf, size_t margin)
{
	*outline = (struct outline){
		.buf = buf,
		.width = max(terminal_width(), (size_t)LEAST_WIDTH),
		.margin = margin,
		.unicode = !strcmp(nl_langinfo(CODESET), "UTF-8"),
		.colour = cli_use_colour(STDOUT_FILENO),
	};
}

void outline_deinit(struct outline *outline)
{
	vec_deinit(&outline->continues);
}

static void set_colour(struct outline *outline, bool on)
{
	if (outline->colour && outline->style != OUTLINE_PLAIN)
		buf_add_str(outline->buf, on ? colours[outline->style] : "\033[0m");
}

/* Draws what passes through on the way to this line's own branch. */
static void add_trunks(struct outline *outline)
{
	size_t most = (outline->width - outline->margin - ROOM_FOR_WORDS) / BRANCH_WIDTH;
	const struct glyphs *glyphs = outline->unicode ? &unicode : &ascii;
	size_t depth = outline->continues.len, page = most - 3, hidden = 0;
	size_t start = outline->buf->len;

	if (depth > most) {
		hidden = ALIGN_UP(depth - most, page) + 2;
		buf_printf(outline->buf, "+%-3zu", hidden);
	}
	outline->column = outline->margin + outline->buf->len - start;
	for (size_t i = hidden; i + 1 < depth; i++) {
		buf_add_str(outline->buf, outline->continues.at[i] ? glyphs->through : "  ");
		outline->column += BRANCH_WIDTH;
	}
}

void outline_begin(struct outline *outline, size_t depth, bool last, bool has_children,
		   enum outline_style style)
{
	const struct glyphs *glyphs = outline->unicode ? &unicode : &ascii;

	outline->continues.len = min(outline->continues.len, depth ? depth - 1 : 0);
	if (depth && !vec_push(&outline->continues, !last))
		outline->buf->failed = true;
	outline->style = style;
	outline->has_children = has_children;
	add_trunks(outline);
	if (depth && style == OUTLINE_BOUNDARY)
		buf_add_str(outline->buf, last ? glyphs->last_boundary : glyphs->boundary);
	else if (depth)
		buf_add_str(outline->buf, last ? glyphs->last : glyphs->branch);
	outline->column += depth ? BRANCH_WIDTH : 0;
	outline->indent = outline->column;
	set_colour(outline, true);
}

void outline_end(struct outline *outline)
{
	set_colour(outline, false);
	buf_add_char(outline->buf, '\n');
}

static void wrap(struct outline *outline)
{
	const struct glyphs *glyphs = outline->unicode ? &unicode : &ascii;
	size_t depth = outline->continues.len;

	outline_end(outline);
	buf_printf(outline->buf, "%*s", (int)outline->margin, "");
	add_trunks(outline);
	if (depth)
		buf_add_str(outline->buf,
			    outline->continues.at[depth - 1] ? glyphs->through : "  ");
	buf_add_str(outline->buf, outline->has_children ? glyphs->through : "  ");
	outline->column += depth ? 2 * BRANCH_WIDTH : BRANCH_WIDTH;
	outline->indent = outline->column;
	set_colour(outline, true);
}

/* How many bytes of @text fit in @room columns. Sets @used to the columns that they take. */
static size_t fit(const char *text, size_t len, size_t room, size_t *used)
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

void outline_word(struct outline *outline, char separator, const char *text, size_t len)
{
	size_t used, part;

	if (outline->column > outline->indent &&
	    (outline->column >= outline->width ||
	     fit(text, len, outline->width - outline->column - 1, &used) < len))
		wrap(outline);
	if (separator != ' ' || outline->column > outline->indent) {
		buf_add_char(outline->buf, separator);
		outline->column++;
	}
	for (;;) {
		part = fit(text, len, outline->width - outline->column, &used);
		buf_add(outline->buf, text, part);
		outline->column += used;
		if (part == len)
			return;
		text += part;
		len -= part;
		wrap(outline);
	}
}
