/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The size of standard output's terminal, and how much of it a text takes. */
#ifndef NSDUMP_CMD_COMMON_TERMINAL_H
#define NSDUMP_CMD_COMMON_TERMINAL_H

#include "base/buf.h"

/* From COLUMNS and LINES, else from the terminal, else 80 by 24. Never below 60 by 16. */
size_t terminal_width(void);
size_t terminal_height(void);
bool terminal_is_unicode(void);

/* How many bytes of the printable @text fit in @room columns. @used gets the columns they take. */
size_t terminal_fit(const char *text, size_t len, size_t room, size_t *used);
size_t terminal_columns(const char *text, size_t len);
/* Adds the printable @text, without its middle if it needs more than @room. Gives its columns. */
size_t terminal_add_within(struct buf *buf, const char *text, size_t len, size_t room);

#endif
