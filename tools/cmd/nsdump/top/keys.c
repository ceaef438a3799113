// SPDX-License-Identifier: GPL-2.0-or-later
/* What each key does to the screen's state. */
#include <limits.h>
#include <string.h>
#include <wctype.h>

#include "cmd/nsdump/top/screen.h"
#include "cmd/nsdump/top/tty.h"

#define ESCAPE 0x1b
#define DELETE 0x7f
#define CONTROL(letter) ((letter)&0x1f)
/* ncurses' numbers for function keys are those of characters too. */
#define SPECIAL(code) (-(code))

static void move_cursor(struct top_screen *screen, long by)
{
	struct top_page *page = &screen->pages[screen->depth];
	long last = (long)screen->sheet.rows.len - 1;

	page->cursor = (size_t)max(min((long)page->cursor + by, last), 0L);
	page->chosen = page->cursor ? screen->sheet.rows.at[page->cursor].key : 0;
}

static struct error *open_page(struct top_screen *screen, struct top_view view, const char *title)
{
	struct top_page *page;

	if (screen->depth + 1 == MOST_PAGES)
		return NULL;
	page = &screen->pages[++screen->depth];
	*page = (struct top_page){ .view = view, .title = strdup(title) };
	if (view.function)
		page->view.function = page->function = strdup(view.function);
	return page->title && !view.function == !page->function ? NULL : error_oom();
}

static void go_back(struct top_screen *screen, size_t depth)
{
	for (; screen->depth > depth; screen->depth--) {
		free(screen->pages[screen->depth].title);
		free(screen->pages[screen->depth].function);
	}
}

static struct error *enter(struct top_screen *screen)
{
	struct top_page *page = &screen->pages[screen->depth];
	struct top_view view = page->view;
	const struct sheet_row *row;

	if (!screen->sheet.rows.len)
		return NULL;
	row = &screen->sheet.rows.at[page->cursor];
	page->chosen = row->key;
	if (view.level == TOP_CONTAINERS)
		view.container = row->key;
	else if (view.level == TOP_PROCESSES)
		view.process = row->key;
	view.function = row->function;
	view.level += view.level != TOP_CALLERS;
	/* The next interval would have nothing of it. */
	screen->paused |= row->has_ended;
	return open_page(screen, view, row->title);
}

static void sort_by_next(struct top_screen *screen, int step)
{
	struct top_page *page = &screen->pages[screen->depth];
	int count = max((int)sheet_nr_columns(&screen->sheet), 1);

	page->order.column = (size_t)(((int)page->order.column + count + step) % count);
	page->order.reversed = false;
	move_cursor(screen, -INT_MAX);
}

static void type(struct top_screen *screen, int key)
{
	struct sheet_order *order = &screen->pages[screen->depth].order;
	size_t len = strlen(order->filter);
	char bytes[MB_LEN_MAX];
	int size = key > 0 && iswprint((wint_t)key) ? wctomb(bytes, key) : 0;

	if (key == '\n' || key == SPECIAL(KEY_ENTER) || key == ESCAPE)
		screen->typing = false;
	if (key == ESCAPE || key == CONTROL('u')) {
		len = 0;
	} else if (key == SPECIAL(KEY_BACKSPACE) || key == DELETE || key == '\b') {
		while (len && ((u8)order->filter[--len] & 0xc0) == 0x80)
			;
	} else if (size > 0 && len + (size_t)size < sizeof(order->filter)) {
		memcpy(order->filter + len, bytes, (size_t)size);
		len += (size_t)size;
	}
	order->filter[len] = '\0';
	move_cursor(screen, -INT_MAX);
}

/* How far the key moves the cursor, or 0. */
static long distance_of(const struct top_screen *screen, int key)
{
	switch (key) {
	case SPECIAL(KEY_UP):
	case 'k':
		return -1;
	case SPECIAL(KEY_DOWN):
	case 'j':
		return 1;
	case SPECIAL(KEY_PPAGE):
		return -(long)screen->room;
	case SPECIAL(KEY_NPAGE):
		return (long)screen->room;
	case SPECIAL(KEY_HOME):
		return -INT_MAX;
	case SPECIAL(KEY_END):
		return INT_MAX / 2;
	default:
		return 0;
	}
}

static void change_setting(struct top_screen *screen, int key)
{
	struct sheet_order *order = &screen->pages[screen->depth].order;

	if (key == 's' || key == '>' || key == '<')
		sort_by_next(screen, key == '<' ? -1 : 1);
	if (key == 'r') {
		order->reversed = !order->reversed;
		move_cursor(screen, -INT_MAX);
	}
	if (key == 'i')
		screen->ids = (screen->ids + 1) % NR_TOP_IDS;
	if (key == CONTROL('l'))
		clearok(curscr, true);
	screen->paused ^= (key == ' ' || key == 'p') && screen->interval.profile;
	screen->typing = key == '/';
	screen->helping = key == '?' || key == 'h' || key == SPECIAL(KEY_F(1));
	screen->quit |= key == 'q';
}

static struct error *act(struct top_screen *screen, int key)
{
	char *filter = screen->pages[screen->depth].order.filter;

	if (screen->helping)
		screen->helping = false;
	else if (screen->typing)
		type(screen, key);
	else if (distance_of(screen, key))
		move_cursor(screen, distance_of(screen, key));
	else if (key == '\n' || key == SPECIAL(KEY_ENTER) || key == SPECIAL(KEY_RIGHT))
		return enter(screen);
	else if (key == '\t' && !screen->depth)
		return open_page(screen, (struct top_view){ .level = TOP_PROCESSES },
				 "all processes");
	else if (key == '\t')
		go_back(screen, 0);
	else if (key == ESCAPE && *filter)
		*filter = '\0';
	else if (key == ESCAPE || key == SPECIAL(KEY_LEFT) || key == SPECIAL(KEY_BACKSPACE))
		go_back(screen, screen->depth - !!screen->depth);
	else
		change_setting(screen, key);
	return NULL;
}

struct error *screen_take_keys(struct top_screen *screen)
{
	struct error *err = NULL;
	bool pressed = false;
	wint_t code;

	screen->quit |= tty_is_gone();
	for (int kind; !err && !screen->quit && (kind = tty_read_key(&code)) != ERR;) {
		int key = kind == KEY_CODE_YES ? SPECIAL((int)code) : (int)code;
		bool only_moves = !screen->typing && distance_of(screen, key);

		pressed = true;
		if (key != SPECIAL(KEY_RESIZE))
			err = act(screen, key) ?: only_moves ? NULL : screen_fill(screen);
	}
	if (pressed && !err)
		screen_draw(screen);
	return err;
}
