// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A profiler on the host takes events that a containerised program stamped with its own thread
 * ids, and adds the host's ids, although most of those threads are gone by then.
 *
 *	cc merge-events.c $(pkg-config --cflags --libs nsdump)
 *	merge-events NAMESPACE [CAPTURE] < events
 *
 * An event is a line "NANOSECONDS TID TEXT", with the time from CLOCK_MONOTONIC. Without a capture
 * it follows the live system, and prints "ready" on standard error once it misses nothing.
 */
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include <nsdump.h>

#define PATIENCE_MS 10000

static void check(struct nsdump *session, int result)
{
	if (result >= 0)
		return;
	fprintf(stderr, "merge-events: %s\n", nsdump_error(session));
	exit(1);
}

/* The profiler's own loop: the session is just one more descriptor in it. */
static void wait_for_an_event(struct nsdump *session)
{
	struct pollfd fds[2] = { { .fd = fileno(stdin), .events = POLLIN }, { .events = POLLIN } };

	while (!fds[0].revents) {
		int progress = nsdump_poll(session);

		check(session, progress);
		fds[1].fd = progress == NSDUMP_END ? -1 : nsdump_fd(session);
		poll(fds, 2, progress == NSDUMP_MORE ? 0 : -1);
	}
}

static void merge(struct nsdump *session, const char *container, char *line)
{
	struct nsdump_task task = { .size = sizeof(task) };
	uint64_t time = strtoull(line, &line, 10);
	int32_t tid = (int32_t)strtol(line, &line, 10);
	uint32_t ns_id;
	int found;

	/* The event may have overtaken the news of its thread's birth. */
	check(session, nsdump_sync(session, time, PATIENCE_MS));
	found = nsdump_find_namespace(session, container, time, &ns_id);
	if (!found)
		found = nsdump_lookup(session, ns_id, tid, time, 0, &task);
	if (found == 1)
		printf("%" PRIu64 " %d %d %d%s", time, tid, task.tid[0], task.pid[0], line);
	else
		printf("%" PRIu64 " %d - -%s", time, tid, line);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	struct nsdump *session;
	char line[4096];

	if (argc < 2 || argc > 3) {
		fprintf(stderr, "usage: merge-events NAMESPACE [CAPTURE] < events\n");
		return 2;
	}
	session = nsdump_new();
	if (!session)
		return 1;
	check(session, argc == 3 ? nsdump_open_capture(session, argv[2]) :
				   nsdump_open_live(session, NSDUMP_FOLLOW));
	check(session, nsdump_sync(session, NSDUMP_ANY_TIME, -1));
	fprintf(stderr, "ready\n");

	/* poll() cannot see what stdio has buffered. */
	setvbuf(stdin, NULL, _IONBF, 0);
	for (wait_for_an_event(session); fgets(line, sizeof(line), stdin);
	     wait_for_an_event(session))
		merge(session, argv[1], line);
	nsdump_free(session);
	return ferror(stdin) || ferror(stdout);
}
