// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump check: the journal. Recording works without one, so nothing here fails. */
#include "cmd/common/journal_summary.h"
#include "cmd/nsdump/check.h"
#include "model/moment.h"

#define START "'systemctl enable --now nsdump'"

static void add_coverage(struct buf *buf, const struct journal_summary *summary)
{
	const struct model *outline = summary->outline;

	if (!summary->catalog.segments.len) {
		buf_add_str(buf, ", and has nothing yet");
		return;
	}
	buf_add_str(buf, ", covers ");
	moment_add_text(buf, outline, outline->info.first_time);
	buf_add_str(buf, " to ");
	moment_add_text(buf, outline, outline->info.last_time);
	if (summary->nr_gaps)
		buf_printf(buf, " with %zu gap%s", summary->nr_gaps,
			   summary->nr_gaps == 1 ? "" : "s");
	buf_add_str(buf, ", and takes ");
	bytes_add_text(buf, summary->segment_bytes + summary->symbol_bytes);
	buf_add_str(buf, " of disk");
	if (summary->bytes_per_day) {
		buf_add_str(buf, " (");
		bytes_add_text(buf, summary->bytes_per_day);
		buf_add_str(buf, " a day)");
	}
	if (summary->recorder_pid) {
		buf_printf(buf, ", %.2f%% of the CPUs and ", summary->cpu_percent);
		bytes_add_text(buf, summary->memory);
		buf_add_str(buf, " of memory");
	}
}

void check_journal(struct checkup *checkup, const char *path)
{
	CLEANUP(journal_summary_deinit) struct journal_summary summary = { 0 };
	CLEANUP(buf_deinit) struct buf text = { 0 };
	struct error *err;

	if (!is_journal(path)) {
		check_report(checkup, VERDICT_OK, "journal",
			     "there is none in %s; " START " starts one", path);
		return;
	}
	err = journal_summary_read(&summary, path);
	if (!err)
		add_coverage(&text, &summary);
	if (err)
		check_report(checkup, VERDICT_LIMITED, "journal", "%s", err->message);
	else if (summary.catalog.is_recording)
		check_report(checkup, VERDICT_OK, "journal", "%s is being recorded%s", path,
			     buf_str(&text));
	else
		check_report(checkup, VERDICT_LIMITED, "journal",
			     "%s is not being recorded%s; run " START
			     ", or 'nsdump record --journal'",
			     path, buf_str(&text));
	error_free(err);
}
