// SPDX-License-Identifier: LGPL-2.1-or-later
/* A session on a part of a journal. Its times are monotonic, so the part lies within one boot. */
#include <errno.h>

#include "journal/reader.h"
#include "lib/session.h"

/* Narrows @part and @catalog to the last boot of @part. False if nothing was recorded in it. */
static bool keep_last_boot(struct catalog *catalog, struct journal_part *part, bool *cut)
{
	const struct journal_segment *first =
		&catalog->segments.at[catalog_find(catalog, part->until)];
	u64 end = first->boot_time + first->end;

	if (part->since > end || part->until < first->boot_time + first->start)
		return false;
	while (catalog->segments.at[catalog->segments.len - 1].boot_time != first->boot_time)
		catalog->segments.len--;
	while (first > catalog->segments.at && first[-1].boot_time == first->boot_time)
		first--;
	*cut = first > catalog->segments.at && part->since <= first[-1].boot_time + first[-1].end;
	part->since = max(part->since, first->boot_time + first->start);
	return true;
}

static struct error *find_part(struct catalog *catalog, u64 since, u64 until,
			       struct journal_part *part, bool *cut)
{
	struct model *outline = NULL;
	struct error *err = model_create(&outline) ?: catalog_outline(catalog, outline);

	if (!err) {
		part->since = since ? model_from_clock(outline, NSD_CLOCK_REALTIME, since) : 0;
		part->until = until == NSDUMP_ANY_TIME ?
				      TIME_MAX :
				      model_from_clock(outline, NSD_CLOCK_REALTIME, until);
	}
	model_destroy(outline);
	if (!err && (!catalog->segments.len || !keep_last_boot(catalog, part, cut)))
		return error_new(ENODATA, "%s: nothing was recorded at that time", catalog->path);
	return err;
}

int nsdump_open_journal(struct nsdump *session, const char *path, uint64_t since, uint64_t until)
{
	CLEANUP(catalog_deinit) struct catalog catalog = { 0 };
	struct journal_part part = { .tasks_only = true };
	struct source *source = NULL;
	struct error *err = NULL;
	bool cut = false;
	int result;

	if (since > until)
		err = error_new(EINVAL, "the window would end before it begins");
	else if (!is_journal(path))
		err = error_new(access(path, F_OK) ? ENOENT : EINVAL, "%s: is not a journal", path);
	err = err ?: catalog_open(&catalog, path);
	err = err ?: find_part(&catalog, since, until, &part, &cut);
	err = err ?: journal_reader_create(&catalog, part, &source);
	result = session_fail(session, err) ?: session_open(session, source);
	if (result || !cut)
		return result;
	return session_fail(
		session,
		session_add_note(
			session,
			"an earlier boot is left out; nsdump_open_journal() reads it with an earlier window"));
}
