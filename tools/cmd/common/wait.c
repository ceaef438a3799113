// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/wait.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>

#include "base/times.h"

#define REPEAT_WINDOW (2 * NSEC_PER_SEC)

static volatile sig_atomic_t stop_asked;

/* A signal often comes twice at once, from a parent and to the group. A later one kills. */
static void ask_to_stop(int signal_number)
{
	static u64 first;
	u64 now = times_now(CLOCK_MONOTONIC);

	if (!first) {
		first = now;
		stop_asked = 1;
	} else if (now - first > REPEAT_WINDOW) {
		signal(signal_number, SIG_DFL);
		raise(signal_number);
	}
}

void stop_on_signal(void)
{
	struct sigaction action = { .sa_handler = ask_to_stop, .sa_flags = SA_RESTART };

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
}

bool stop_is_asked(void)
{
	return stop_asked;
}

bool sleep_unless_stopped(u64 ns)
{
	u64 now = times_now(CLOCK_MONOTONIC), end = now + ns;
	sigset_t stopping, before;

	/* So that none can come between the check and the sleep. */
	sigemptyset(&stopping);
	sigaddset(&stopping, SIGINT);
	sigaddset(&stopping, SIGTERM);
	sigprocmask(SIG_BLOCK, &stopping, &before);
	for (; !stop_asked && now < end; now = times_now(CLOCK_MONOTONIC))
		ppoll(NULL, 0,
		      &(struct timespec){ .tv_sec = (time_t)((end - now) / NSEC_PER_SEC),
					  .tv_nsec = (long)((end - now) % NSEC_PER_SEC) },
		      &before);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return !stop_asked;
}

void stop_if_asked(struct source *source)
{
	if (stop_asked) {
		stop_asked = 0;
		source_stop(source);
	}
}

struct error *wait_for_more(struct source *source, bool to_stdout, int timeout_ms)
{
	struct pollfd fds[] = { { source->fd, POLLIN }, { to_stdout ? STDOUT_FILENO : -1 } };

	if (source->fd < 0)
		return NULL;
	if (poll(fds, ARRAY_SIZE(fds), timeout_ms) < 0)
		return errno == EINTR ? NULL : error_errno("cannot wait for events");
	if (!fds[1].revents)
		return NULL;
	raise(SIGPIPE);
	errno = EPIPE;
	return error_errno("cannot write standard output");
}
