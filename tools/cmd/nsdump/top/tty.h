/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes the terminal over for ncurses, and gives it back however the program ends. */
#ifndef NSDUMP_CMD_NSDUMP_TOP_TTY_H
#define NSDUMP_CMD_NSDUMP_TOP_TTY_H

#define NCURSES_WIDECHAR 1
#include <curses.h>

#include "base/error.h"

struct error *tty_take(void);
/* Harmless if it was not taken. */
void tty_give_back(void);

/* As get_wch(), without waiting. This is also where a resize or a Ctrl-Z takes effect. */
int tty_read_key(wint_t *key);
/* Whether it has hung up, which is no signal to a program that ignores SIGHUP. */
bool tty_is_gone(void);

#endif
