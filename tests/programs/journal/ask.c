// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * ask DIR ID TIME [SINCE UNTIL]
 *
 * Asks libnsdump who had a host's ID at a monotonic TIME, in the journal's last boot or in a window
 * of wall-clock times. All are in seconds.
 */
#include <nsdump.h>
#include <stdio.h>
#include <stdlib.h>

#define SECOND 1000000000ULL

static uint64_t seconds(const char *text)
{
	return strtoull(text, NULL, 10) * SECOND;
}

static void answer(const struct nsdump *session, int32_t id, uint64_t time)
{
	struct nsdump_status status = { .size = sizeof(status) };
	struct nsdump_task task = { .size = sizeof(task) };
	int count = nsdump_lookup(session, NSDUMP_HOST, id, time, 0, &task);

	nsdump_get_status(session, &status);
	printf("%s started %llu, boot %.8s, offset %llu, unrecorded %llu\n",
	       count == 1 ? task.name : "nobody", task.start_time / SECOND, status.boot_id,
	       (uint64_t)status.realtime_offset / SECOND, status.unrecorded / SECOND);
	for (size_t i = 0; nsdump_note(session, i); i++)
		puts(nsdump_note(session, i));
}

int main(int argc, char **argv)
{
	struct nsdump *session = argc == 4 || argc == 6 ? nsdump_new() : NULL;
	int result;

	if (!session)
		return 2;
	result = argc == 4 ?
			 nsdump_open_capture(session, argv[1]) :
			 nsdump_open_journal(session, argv[1], seconds(argv[4]), seconds(argv[5]));
	result = result ?: nsdump_sync(session, NSDUMP_ANY_TIME, -1);
	if (result)
		printf("%d: %s\n", result, nsdump_error(session));
	else
		answer(session, (int32_t)strtol(argv[2], NULL, 10), seconds(argv[3]));
	nsdump_free(session);
	return !!result;
}
