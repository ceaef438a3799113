// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/off_cpu/sweeper.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#include <bpf/bpf.h>

#include "base/host_clock.h"

#define PAUSE_MS 5

bool sweep_tasks(int link)
{
	AUTO_CLOSE int fd = bpf_iter_create(link);
	char nothing;

	/* The program writes no text. It gives EAGAIN while its buffer is too full. */
	while (fd >= 0 && read(fd, &nothing, 1)) {
		if (errno != EAGAIN && errno != EINTR)
			return false;
		poll(NULL, 0, PAUSE_MS);
	}
	return fd >= 0;
}

static void run_sweeper(void *data)
{
	struct pollfd parent = { .fd = CHILD_SOCKET, .events = POLLIN };
	u64 period = *(const u64 *)data, due = host_now() + period;
	bool is_last = false;

	while (!is_last) {
		u64 now = host_now();

		is_last = poll(&parent, 1, (int)((due - min(due, now)) / NSEC_PER_MSEC)) > 0;
		if (!sweep_tasks(CHILD_GIVEN))
			return;
		/* With more threads than fit in a period, it still rests for half of each. */
		due = max(due + period, host_now() + period / 2);
	}
	child_send(CHILD_SOCKET, "", 1, NULL, 0);
}

struct error *sweeper_start(struct child *child, int link, u64 period)
{
	struct child_options options = {
		.name = "nsdump-waits",
		.socket_type = SOCK_SEQPACKET,
		.run = run_sweeper,
		.data = &period,
		.given = &link,
		.nr_given = 1,
	};

	return child_start(child, &options);
}

void sweeper_finish(const struct child *child)
{
	shutdown(child->socket, SHUT_WR);
}

enum sweeper_state sweeper_state(const struct child *child)
{
	char byte;
	ssize_t size = recv(child->socket, &byte, 1, MSG_DONTWAIT);

	if (size < 0 && (errno == EAGAIN || errno == EINTR))
		return SWEEPER_RUNNING;
	return size > 0 ? SWEEPER_FINISHED : SWEEPER_FAILED;
}
