// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/journal_summary.h"

#include <fcntl.h>
#include <string.h>

#include "base/proc_file.h"
#include "base/times.h"
#include "cmd/common/process_cost.h"
#include "model/moment.h"

#define DAY (86400 * NSEC_PER_SEC)
/* Before that, a segment is mostly its first statedump. */
#define LEAST_FOR_RATE (60 * NSEC_PER_SEC)
/* The newest may be damaged, or only just made. */
#define SEGMENTS_TRIED 3

/* False if it cannot be read, which a view of its time will report. */
static bool apply_start(const struct catalog *catalog, const struct journal_segment *segment,
			struct model *model)
{
	CLEANUP(source_cleanup) struct source *source = NULL;
	const struct nsd_header *rec = NULL;
	struct error *err = segment_open(catalog, segment, &source) ?: source_read(source, &rec);
	bool found = !err && rec && rec->id == NSD_STREAM_START && rec->timestamp;

	err = found ? model_apply(model, rec) : err;
	error_free(err);
	return found;
}

/* The names of @segment and the one before show a step of the wall clock. Was that a suspend? */
static struct error *add_suspend(struct journal_summary *summary,
				 const struct journal_segment *segment)
{
	struct gap gap = { .from = segment->boot_time + segment->start };
	struct model *both = NULL;
	struct error *err = model_create(&both);

	if (!err && apply_start(&summary->catalog, segment - 1, both) &&
	    apply_start(&summary->catalog, segment, both))
		gap.asleep = (u64)model_clock_offset(both, NSD_CLOCK_BOOTTIME, TIME_MAX) -
			     (u64)model_clock_offset(both, NSD_CLOCK_BOOTTIME, 0);
	model_destroy(both);
	gap.to = gap.from;
	if ((s64)gap.asleep >= (s64)LEAST_SUSPEND && !vec_push(&summary->outline->gaps, gap))
		return error_oom();
	return err;
}

static int compare_gaps(const void *left, const void *right)
{
	const struct gap *a = left, *b = right;

	return compare(a->from, b->from) ?: compare(a->to, b->to);
}

static struct error *read_coverage(struct journal_summary *summary)
{
	struct model *outline = summary->outline;
	const struct stream_info *info = &outline->info;
	struct error *err = catalog_outline(&summary->catalog, outline);

	vec_for_each(it, &summary->catalog.segments)
		if (!err && it->continues &&
		    (s64)(it->wall - it->start - (it[-1].wall - it[-1].start)) >=
			    (s64)LEAST_SUSPEND)
			err = add_suspend(summary, it);
	vec_sort(&outline->gaps, compare_gaps);
	vec_for_each(gap, &outline->gaps)
		summary->nr_gaps += gap_is_in(gap, (struct window){ 0, TIME_ANY });
	summary->recorded =
		info->last_time - info->first_time - model_unrecorded(outline, 0, TIME_MAX);
	return err;
}

struct folder_size {
	int dir;
	u64 bytes;
};

static struct error *add_file(void *context, const char *name)
{
	struct folder_size *size = context;

	size->bytes += folder_file_bytes(size->dir, name);
	return NULL;
}

static struct error *read_sizes(struct journal_summary *summary)
{
	struct catalog *catalog = &summary->catalog;
	AUTO_CLOSE int dir =
		openat(catalog->dir, JOURNAL_SYMBOLS, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct folder_size size = { .dir = dir };
	struct error *err = dir < 0 ? NULL : folder_for_each(dir, catalog->path, add_file, &size);

	summary->symbol_bytes = size.bytes;
	summary->segment_bytes = catalog_measure(catalog);
	if (summary->recorded >= LEAST_FOR_RATE)
		summary->bytes_per_day =
			(u64)((double)summary->segment_bytes * DAY / (double)summary->recorded);
	return err;
}

/* Its pid means it only on its own boot and in its own PID namespace, and not if it was reused. */
static void read_recorder(struct journal_summary *summary)
{
	const struct model *origin = summary->origin;
	u64 began = model_to_clock(origin, NSD_CLOCK_BOOTTIME, origin->info.first_time);
	CLEANUP(buf_deinit) struct buf boot_id = { 0 };
	struct process_cost cost;

	if (!summary->catalog.is_recording || !origin->info.recorder_pid ||
	    proc_read(AT_FDCWD, "/proc/sys/kernel/random/boot_id", &boot_id) ||
	    strncmp(buf_str(&boot_id), origin->info.boot_id, BOOT_ID_SIZE - 1) != 0 ||
	    proc_ns_inum(AT_FDCWD, "/proc/self/ns/pid") != origin->root->inum ||
	    !process_cost_read(origin->info.recorder_pid, &cost) || cost.started > began)
		return;
	summary->recorder_pid = origin->info.recorder_pid;
	summary->memory = cost.memory;
	summary->cores = (double)cost.cpu_time /
			 (double)(max(times_now(CLOCK_BOOTTIME), cost.started + 1) - cost.started);
	summary->cpu_percent = 100 * summary->cores / (double)sysconf(_SC_NPROCESSORS_ONLN);
}

struct error *journal_summary_read(struct journal_summary *summary, const char *path)
{
	const struct catalog *catalog = &summary->catalog;
	struct error *err = catalog_open(&summary->catalog, path);

	err = err ?: model_create(&summary->outline) ?: model_create(&summary->origin);
	err = err ?: read_coverage(summary) ?: read_sizes(summary);
	if (err)
		return err;
	for (size_t back = 1; back <= min(catalog->segments.len, (size_t)SEGMENTS_TRIED); back++)
		if (apply_start(catalog, &catalog->segments.at[catalog->segments.len - back],
				summary->origin))
			break;
	read_recorder(summary);
	return NULL;
}

void journal_summary_deinit(struct journal_summary *summary)
{
	catalog_deinit(&summary->catalog);
	model_destroy(summary->outline);
	model_destroy(summary->origin);
}

void bytes_add_text(struct buf *buf, u64 bytes)
{
	unsigned int unit = bytes >> 30 ? 3 : bytes >> 20 ? 2 : 1;

	buf_printf(buf, "%.1f %ciB", (double)bytes / (double)(1ULL << 10 * unit), " KMG"[unit]);
}
