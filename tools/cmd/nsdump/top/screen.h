/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state of top's screen, which keys.c changes and screen.c draws. */
#ifndef NSDUMP_CMD_NSDUMP_TOP_SCREEN_H
#define NSDUMP_CMD_NSDUMP_TOP_SCREEN_H

#include "cmd/nsdump/top/rows.h"

#define MOST_PAGES 64

/* A view, and where the user is in it. */
struct top_page {
	struct top_view view;
	char *title; /* printable. This and the function are the page's own, or NULL */
	char *function;
	struct sheet_order order;
	size_t cursor, first; /* rows: the chosen one, and the first in sight */
	u64 chosen; /* the key of the row that the cursor follows; 0 keeps it at the top */
};

/* All zeros is one that shows the containers, once there is an interval. */
struct top_screen {
	struct top_interval interval;
	struct top_page pages[MOST_PAGES]; /* each was entered from the one before */
	size_t depth; /* of the one that is shown */
	struct top_sheet sheet;
	struct top_sheet processes; /* all of them, shown below the containers */
	enum top_ids ids;
	const char *selection; /* the options that select, or NULL */
	const char *note; /* or NULL */
	size_t room; /* for the sheet's rows, when it was last drawn */
	bool paused;
	bool typing; /* the filter */
	bool helping;
	bool quit;
};

struct error *screen_open(void);
/* Makes the sheets anew, from the interval and the page. */
struct error *screen_fill(struct top_screen *screen);
void screen_draw(struct top_screen *screen);
/* Acts on the keys that have been pressed, and draws the result. */
struct error *screen_take_keys(struct top_screen *screen);
/* Gives the terminal back too. */
void screen_deinit(struct top_screen *screen);

#endif
