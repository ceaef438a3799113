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

/* Waits until @due, or for the end. Returns whether that has come. */
static bool rest(u64 due, int *first_link)
{
	struct pollfd parent = { .fd = CHILD_SOCKET, .events = POLLIN };

	for (;;) {
		int fds[CHILD_MAX_FDS] = { -1, -1 };
		u64 now = host_now();
		char byte;

		if (poll(&parent, 1, (int)((due - min(due, now)) / NSEC_PER_MSEC)) <= 0)
			return false;
		if (child_receive(CHILD_SOCKET, &byte, 1, fds) <= 0)
			return true;
		*first_link = fds[0];
	}
}

static void run_sweeper(void *data)
{
	const struct sweep_plan *plan = data;
	int first_link = plan->first_link < 0 ? -1 : CHILD_GIVEN + 1;
	u64 due = host_now() + plan->period;
	bool is_last = false;

	while (!is_last) {
		is_last = rest(due, &first_link);
		*plan->began = host_now();
		if ((first_link >= 0 && !sweep_tasks(first_link)) || !sweep_tasks(CHILD_GIVEN))
			return;
		/* With more threads than fit in a period, it still rests for half of each. */
		due = max(due + plan->period, host_now() + plan->period / 2);
	}
	child_send(CHILD_SOCKET, "", 1, NULL, 0);
}

struct error *sweeper_start(struct child *child, const struct sweep_plan *plan)
{
	const int links[] = { plan->link, plan->first_link };
	struct child_options options = {
		.name = "nsdump-waits",
		.socket_type = SOCK_SEQPACKET,
		.run = run_sweeper,
		.data = (void *)plan,
		.given = links,
		.nr_given = plan->first_link < 0 ? 1 : 2,
	};

	return child_start(child, &options);
}

bool sweeper_add(const struct child *child, int link)
{
	return child_send(child->socket, "", 1, &link, 1);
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
