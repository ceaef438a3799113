// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/nsdump/top/tty.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <termios.h>

#define ESCAPE_DELAY_MS 50

/* What a signal handler needs to give the terminal back, since it cannot call ncurses. */
static struct {
	volatile sig_atomic_t owner; /* our pid while it is taken: helpers inherit the handler */
	struct termios modes;
	char reset[256];
	SCREEN *screen;
} taken;

static void give_back_and_die(int number)
{
	if (taken.owner == getpid() && tcgetpgrp(STDOUT_FILENO) == getpgrp()) {
		tcsetattr(STDOUT_FILENO, TCSAFLUSH, &taken.modes);
		(void)!write(STDOUT_FILENO, taken.reset, strlen(taken.reset));
	}
	raise(number);
}

static bool ends_by_default(int number)
{
	static const int others[] = {
		SIGCHLD, SIGCONT, SIGURG, SIGWINCH, SIGTSTP, SIGTTIN, SIGTTOU
	};

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (number == others[i])
			return false;
	return true;
}

static void catch_endings(void)
{
	struct sigaction action = { .sa_handler = give_back_and_die,
				    .sa_flags = (int)SA_RESETHAND };
	struct sigaction old;

	for (int number = 1; number < NSIG; number++)
		if (ends_by_default(number) && !sigaction(number, NULL, &old) &&
		    old.sa_handler == SIG_DFL)
			sigaction(number, &action, NULL);
}

/* Without terminfo's delays, such as $<2>. */
static void add_reset(const char *capability)
{
	const char *text = tigetstr(capability);
	size_t len = strlen(taken.reset);

	if (text && (intptr_t)text != -1)
		snprintf(taken.reset + len, sizeof(taken.reset) - len, "%.*s",
			 (int)((strstr(text, "$<") ?: strchr(text, 0)) - text), text);
}

/* ncurses handles these two, which must not interrupt the recorder's calls. */
static void mask_events(int how)
{
	sigset_t events;

	sigemptyset(&events);
	sigaddset(&events, SIGWINCH);
	sigaddset(&events, SIGTSTP);
	sigprocmask(how, &events, NULL);
}

static struct error *start_curses(void)
{
	static const char *const resets[] = { "sgr0", "op", "cnorm", "rmkx", "rmcup" };

	catch_endings();
	tcgetattr(STDOUT_FILENO, &taken.modes);
	taken.screen = newterm(NULL, stdout, stdin);
	if (!taken.screen || !tigetstr("cup")) {
		tty_give_back();
		return error_new(ENOTSUP,
				 "cannot draw on a terminal of type '%s'; set TERM, or use --batch",
				 getenv("TERM") ?: "");
	}
	for (size_t i = 0; i < ARRAY_SIZE(resets); i++)
		add_reset(resets[i]);
	taken.owner = getpid();
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	return NULL;
}

struct error *tty_take(void)
{
	sigset_t all, before;
	struct error *err;

	/* No signal may find the terminal changed, and the way back not yet known. */
	sigfillset(&all);
	sigdelset(&all, SIGTTOU);
	sigprocmask(SIG_BLOCK, &all, &before);
	err = start_curses();
	sigprocmask(SIG_SETMASK, &before, NULL);
	mask_events(SIG_BLOCK);
	return err;
}

void tty_give_back(void)
{
	if (!taken.screen)
		return;
	endwin();
	taken.owner = 0;
	delscreen(taken.screen);
	taken.screen = NULL;
}

int tty_read_key(wint_t *key)
{
	mask_events(SIG_UNBLOCK);
	mask_events(SIG_BLOCK);
	return get_wch(key);
}

bool tty_is_gone(void)
{
	struct pollfd fd = { .fd = STDIN_FILENO };

	return poll(&fd, 1, 0) > 0;
}
