// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/outline.h"

#include "cmd/common/cli.h"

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

void outline_init(struct outline *outline, struct buf *buf, size_t margin)
{
	*outline = (struct outline){
		.buf = buf,
		.width = terminal_width(),
		.margin = margin,
		.unicode = terminal_is_unicode(),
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

/* What passes a line that has no branch of its own. */
static void add_passing(struct outline *outline)
{
	const struct glyphs *glyphs = outline->unicode ? &unicode : &ascii;
	size_t depth = outline->continues.len;

	add_trunks(outline);
	if (!depth)
		return;
	buf_add_str(outline->buf, outline->continues.at[depth - 1] ? glyphs->through : "  ");
	outline->column += BRANCH_WIDTH;
}

void outline_begin_below(struct outline *outline, bool has_children)
{
	outline->has_children = has_children;
	outline->style = OUTLINE_PLAIN;
	add_passing(outline);
	outline->indent = outline->column;
}

static void wrap(struct outline *outline)
{
	const struct glyphs *glyphs = outline->unicode ? &unicode : &ascii;

	outline_end(outline);
	buf_printf(outline->buf, "%*s", (int)outline->margin, "");
	add_passing(outline);
	buf_add_str(outline->buf, outline->has_children ? glyphs->through : "  ");
	outline->column += BRANCH_WIDTH;
	outline->indent = outline->column;
	set_colour(outline, true);
}

void outline_word(struct outline *outline, char separator, const char *text, size_t len)
{
	size_t used, part;

	if (outline->column > outline->indent &&
	    (outline->column >= outline->width ||
	     terminal_fit(text, len, outline->width - outline->column - 1, &used) < len))
		wrap(outline);
	if (separator != ' ' || outline->column > outline->indent) {
		buf_add_char(outline->buf, separator);
		outline->column++;
	}
	for (;;) {
		part = terminal_fit(text, len, outline->width - outline->column, &used);
		buf_add(outline->buf, text, part);
		outline->column += used;
		if (part == len)
			return;
		text += part;
		len -= part;
		wrap(outline);
	}
}
