// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/cgroups/reader.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/host_clock.h"
#include "record/cgroups/watch.h"

/* After so many readings, those who have ended or begun meanwhile get their turn. */
#define READINGS_PER_TURN 16
/* With a longer period than this, a gain of less than a hundredth of it waits. */
#define LONGEST_EXACT_PERIOD NSEC_PER_SEC
#define LEAST_SHARE 100

struct cgroup_reader {
	struct cgroup_watches watches;
	struct nsd_cgroup_round round;
	bool stopping;
};

static void send_records(struct buf *out)
{
	if (out->failed)
		_exit(EXIT_FAILURE);
	for (size_t at = 0, size; at < out->len; at += size) {
		for (size = 0; at + size < out->len &&
			       size + sizeof(struct nsd_cgroup_stat) <= CGROUP_MESSAGE_MAX;)
			size += record_as(out->data + at + size, nsd_header)->size;
		if (!child_send(CHILD_SOCKET, out->data + at, size, NULL, 0))
			_exit(EXIT_FAILURE);
	}
	out->len = 0;
}

/* Ends come first, because their cgroups are about to go. */
static void take_news(struct cgroup_reader *reader)
{
	struct container_lead lead;
	ssize_t got;

	for (int i = 0; i < READINGS_PER_TURN; i++) {
		cgroup_watches_check_ends(&reader->watches);
		got = recv(CHILD_SOCKET, &lead, sizeof(lead), MSG_DONTWAIT);
		reader->stopping |= !got || (got < 0 && errno != EAGAIN);
		if (got != sizeof(lead))
			break;
		cgroup_watches_add(&reader->watches, &lead);
	}
	send_records(&reader->watches.out);
}

static void make_round(struct cgroup_reader *reader)
{
	struct cgroup_watches *watches = &reader->watches;

	reader->round.since = reader->round.until;
	reader->round.until = host_now();
	for (size_t i = 0, count = watches->all.len; i < count; i++) {
		cgroup_watch_read(watches, watches->all.at[i]);
		if ((i + 1) % READINGS_PER_TURN == 0)
			take_news(reader);
	}
	cgroup_watches_sweep(watches);
	record_put(&watches->out, NSD_CGROUP_ROUND, &reader->round, 0);
	send_records(&watches->out);
}

static void serve(void *data)
{
	struct cgroup_reader reader = { .round = *(struct nsd_cgroup_round *)data };
	struct cgroup_watches *watches = &reader.watches;
	u64 period = reader.round.period, due = reader.round.until + period;

	cgroup_host_init(&watches->host);
	if (period > LONGEST_EXACT_PERIOD)
		watches->least_usec = period / NSEC_PER_USEC / LEAST_SHARE;
	if (!cgroup_watches_init(watches))
		return;
	while (!reader.stopping) {
		struct pollfd fds[] = { { .fd = CHILD_SOCKET, .events = POLLIN },
					{ .fd = watches->fd, .events = POLLIN } };
		u64 now = host_now();

		if (now >= due) {
			make_round(&reader);
			/* A round that takes longer than the period costs the next its turn. */
			due += ALIGN_UP(host_now() + 1 - due, period);
		} else if (poll(fds, ARRAY_SIZE(fds), (int)((due - now) / NSEC_PER_MSEC) + 1) > 0) {
			take_news(&reader);
		}
	}
	watches->least_usec = 0;
	make_round(&reader);
}

struct error *cgroup_reader_start(struct child *child, struct nsd_cgroup_round first)
{
	struct child_options options = {
		.name = "nsdump-cgroups",
		.socket_type = SOCK_SEQPACKET,
		.run = serve,
		.data = &first,
	};

	return child_start(child, &options);
}
