// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/read/pump.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>

#include "base/hash.h"
#include "base/times.h"
#include "cmd/common/cli.h"

/* A note is told again only after this many others. */
#define NOTES_REMEMBERED 64
#define PATIENCE (2 * NSEC_PER_SEC)

struct report {
	u64 notes[NOTES_REMEMBERED]; /* their hashes */
	size_t nr_notes;
	u64 lost[NSD_LOST_BYTES + 1]; /* by enum nsd_loss */
	u64 unknown;
	bool healing; /* a dump has begun since the last loss of events */
	bool healed;
};

static volatile sig_atomic_t stop_asked;

/* A signal often comes twice at once, from a parent and to the group. A later one is impatience. */
static void ask_to_stop(int signal_number)
{
	static u64 first;
	u64 now = times_now(CLOCK_MONOTONIC);

	if (!first) {
		first = now;
		stop_asked = 1;
	} else if (now - first > PATIENCE) {
		signal(signal_number, SIG_DFL);
		raise(signal_number);
	}
}

void pump_stop_on_signal(void)
{
	struct sigaction action = { .sa_handler = ask_to_stop, .sa_flags = SA_RESTART };

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
}

static void tell_note(struct report *report, const char *text)
{
	u64 hash = hash_bytes(text, strlen(text), 0);

	for (size_t i = 0; i < min(report->nr_notes, (size_t)NOTES_REMEMBERED); i++)
		if (report->notes[i] == hash)
			return;
	report->notes[report->nr_notes++ % NOTES_REMEMBERED] = hash;
	cli_warn("%s", text);
}

static void count_loss(struct report *report, const struct nsd_lost *lost)
{
	if (lost->kind < ARRAY_SIZE(report->lost))
		report->lost[lost->kind] += lost->count;
	if (lost->kind == NSD_LOST_EVENTS)
		report->healing = report->healed = false;
}

static void notice(struct report *report, const struct nsd_header *rec)
{
	switch (rec->id) {
	case NSD_TASK:
		break;
	case NSD_NOTE:
		tell_note(report, record_text(rec, record_as(rec, nsd_note)->text));
		break;
	case NSD_LOST:
		count_loss(report, record_as(rec, nsd_lost));
		break;
	case NSD_DUMP_START:
		report->healing = true;
		break;
	case NSD_DUMP_END:
		report->healed = report->healing;
		break;
	default:
		report->unknown += !schema_of(rec->id);
	}
}

static void tell_losses(const struct report *report, const struct sink *sink, bool live)
{
	if (report->lost[NSD_LOST_EVENTS])
		cli_warn("lost events: %llu%s%s", report->lost[NSD_LOST_EVENTS],
			 report->healed ? " (a new statedump followed)" : "",
			 live ? "; a larger --buffer-size or a faster reader avoids that" : "");
	if (report->lost[NSD_LOST_SAMPLES])
		cli_warn("lost samples: %llu", report->lost[NSD_LOST_SAMPLES]);
	if (report->lost[NSD_LOST_MAPPINGS])
		cli_warn("lost mappings: %llu", report->lost[NSD_LOST_MAPPINGS]);
	if (report->lost[NSD_LOST_BYTES])
		cli_warn("damaged bytes skipped: %llu", report->lost[NSD_LOST_BYTES]);
	if (report->unknown && sink->events)
		cli_warn("records of unknown kinds skipped: %llu; a newer nsdump-read shows them",
			 report->unknown);
}

/* Watches standard output too: on a quiet system no write would notice that its reader left. */
static struct error *wait_for_more(struct source *source, bool to_stdout)
{
	struct pollfd fds[] = { { source->fd, POLLIN }, { to_stdout ? STDOUT_FILENO : -1 } };

	if (source->fd < 0)
		return NULL;
	if (poll(fds, ARRAY_SIZE(fds), -1) < 0)
		return errno == EINTR ? NULL : error_errno("cannot wait for events");
	if (!fds[1].revents)
		return NULL;
	raise(SIGPIPE);
	errno = EPIPE;
	return error_errno("cannot write standard output");
}

struct error *pump(struct source *source, struct sink *sink, bool live)
{
	struct report report = { 0 };
	struct error *err = NULL;

	while (!err && !source->ended) {
		const struct nsd_header *rec;

		if (stop_asked) {
			stop_asked = 0;
			source_stop(source);
		}
		err = source_next(source, &rec);
		if (!err && rec) {
			notice(&report, rec);
			err = sink_add(sink, rec);
		} else if (!err && !source->ended) {
			err = sink_flush(sink);
			if (!err)
				err = wait_for_more(source, sink->to_stdout);
		}
	}
	if (!err)
		err = sink_finish(sink);
	tell_losses(&report, sink, live);
	return err;
}
