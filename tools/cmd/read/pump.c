// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/read/pump.h"

#include <string.h>

#include "base/hash.h"
#include "cmd/common/cli.h"
#include "cmd/common/wait.h"

/* A note is told again only after this many others. */
#define NOTES_REMEMBERED 64

struct stream_totals {
	u64 notes[NOTES_REMEMBERED]; /* their hashes */
	size_t nr_notes;
	u64 lost[NSD_LOST_BYTES + 1]; /* by enum nsd_loss */
	u64 unknown;
	bool healing; /* a dump has begun since the last loss of events */
	bool healed;
};

static void print_note(struct stream_totals *totals, const char *text)
{
	u64 hash = hash_bytes(text, strlen(text), 0);

	for (size_t i = 0; i < min(totals->nr_notes, (size_t)NOTES_REMEMBERED); i++)
		if (totals->notes[i] == hash)
			return;
	totals->notes[totals->nr_notes++ % NOTES_REMEMBERED] = hash;
	cli_warn("%s", text);
}

static void count_loss(struct stream_totals *totals, const struct nsd_lost *lost)
{
	if (lost->kind < ARRAY_SIZE(totals->lost))
		totals->lost[lost->kind] += lost->count;
	if (lost->kind == NSD_LOST_EVENTS)
		totals->healing = totals->healed = false;
}

static void count_record(struct stream_totals *totals, const struct nsd_header *rec)
{
	switch (rec->id) {
	case NSD_TASK:
		break;
	case NSD_NOTE:
		print_note(totals, record_text(rec, record_as(rec, nsd_note)->text));
		break;
	case NSD_LOST:
		count_loss(totals, record_as(rec, nsd_lost));
		break;
	case NSD_DUMP_START:
		totals->healing = true;
		break;
	case NSD_DUMP_END:
		totals->healed = totals->healing;
		break;
	default:
		totals->unknown += !schema_of(rec->id);
	}
}

static void print_losses(const struct stream_totals *totals, const struct read_target *target,
			 bool live)
{
	if (totals->lost[NSD_LOST_EVENTS])
		cli_warn("lost events: %llu%s%s", totals->lost[NSD_LOST_EVENTS],
			 totals->healed ? " (a new statedump followed)" : "",
			 live ? "; a larger --buffer-size or a faster reader avoids that" : "");
	if (totals->lost[NSD_LOST_SAMPLES])
		cli_warn("lost samples: %llu", totals->lost[NSD_LOST_SAMPLES]);
	if (totals->lost[NSD_LOST_MAPPINGS])
		cli_warn("lost mappings: %llu", totals->lost[NSD_LOST_MAPPINGS]);
	if (totals->lost[NSD_LOST_BYTES])
		cli_warn("damaged bytes skipped: %llu", totals->lost[NSD_LOST_BYTES]);
	if (totals->unknown && !target->capture)
		cli_warn("records of unknown kinds skipped: %llu; a newer nsdump-read shows them",
			 totals->unknown);
}

static struct error *target_add(struct read_target *target, const struct nsd_header *rec)
{
	struct error *err;
	struct event event;

	if (target->capture)
		return capture_writer_add(target->capture, rec);
	if (target->ctf)
		return ctf_writer_add(target->ctf, rec);
	err = view_set(&target->view, rec);
	while (!err && view_next(&target->view, &event))
		target->add_line(&target->lines.buf, &event);
	return err ?: output_drain(&target->lines);
}

/* Cheap when there is nothing new. A CTF trace that was flushed is kept, whatever happens later. */
static struct error *target_flush(struct read_target *target)
{
	if (target->capture)
		return capture_writer_flush(target->capture);
	return target->ctf ? ctf_writer_flush(target->ctf) : output_flush(&target->lines);
}

struct error *pump(struct source *source, struct read_target *target, bool live)
{
	struct stream_totals totals = { 0 };
	struct error *err = NULL;

	while (!err && !source->ended) {
		const struct nsd_header *rec;

		stop_if_asked(source);
		err = source_next(source, &rec);
		if (!err && rec) {
			count_record(&totals, rec);
			err = target_add(target, rec);
		} else if (!err && !source->ended) {
			err = target_flush(target) ?: wait_for_more(source, target->to_stdout, -1);
		}
	}
	if (!err)
		err = target->add_line ? output_commit(&target->lines) : target_flush(target);
	print_losses(&totals, target, live);
	return err;
}
