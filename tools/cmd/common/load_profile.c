// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/load_profile.h"

#include <string.h>

#include "base/file.h"
#include "base/intern.h"
#include "base/output.h"
#include "base/text.h"
#include "base/times.h"
#include "model/ending.h"
#include "model/moment.h"
#include "profile/symbolizer.h"

#define FILES_SHOWN 10

static struct error *feed(void *context, const struct model *model, const struct nsd_header *rec,
			  const struct task_state *state)
{
	struct loaded_profile *lp = context;
	struct error *err = lp->visit ? lp->visit(lp->context, model, rec, state) : NULL;

	err = err ?: cgroup_usage_feed(&lp->cgroups, model, lp->loaded.window, rec);
	if (err || (rec->id == NSD_SAMPLE && !state))
		return err;
	err = symbolizer_feed(lp->symbolizer, rec);
	return err ?: profile_feed(lp->profile, model, rec, state);
}

static s64 time_written(const char *path)
{
	struct stat status;

	return !stat_input(path, &status) && S_ISREG(status.st_mode) ? timespec_ns(status.st_mtim) :
								       0;
}

/*
 * A time without samples is one in which the tasks slept. But where idle CPUs are sampled too, the
 * samples show when sampling began and ended, and they are all that tells of a joined file.
 */
static struct profile_span find_span(const struct loaded_profile *lp)
{
	const struct profile_intake *intake = &lp->profile->intake;
	const struct stream_info *info = &lp->loaded.model->info;
	struct profile_span span = { .from = intake->first_time, .to = intake->last_time };
	struct window window = lp->loaded.window;

	/* Every thread that lives has waits, or samples on the CPU. */
	if (profile_counts_waits(lp->profile) && intake->samples)
		return (struct profile_span){
			.from = min(max(intake->first_start, window.since), span.to), .to = span.to
		};
	/* Samples without times all get the same one. */
	if (span.from == span.to &&
	    (!span.to || lp->load.samples || info->first_time == info->last_time))
		return span;
	/* A sample stands for the time before it. */
	if (profile_counts_time(lp->profile))
		span.from -= min(span.from, intake->weight / intake->samples);
	if (lp->load.samples)
		return span;
	if (window.since > info->first_time)
		span.from = window.since;
	else if (!intake->has_idle)
		span.from = min(span.from, window.since);
	if (window.until < info->last_time || !intake->has_idle)
		span.to = max(span.to, window.until);
	return span;
}

u32 load_profile_hidden_waits(const char *text, bool hides_idle)
{
	u32 hidden = (1U << WAIT_KINDS) - 1;

	if (!text || !strcmp(text, "all"))
		return !text && hides_idle ? 1U << NSD_WAIT_IDLE : 0;
	do {
		size_t len = strcspn(text, ",");
		u32 kind = 0;

		while (kind < WAIT_KINDS &&
		       (len != strlen(wait_name(kind)) || strncmp(text, wait_name(kind), len) != 0))
			kind++;
		if (kind == WAIT_KINDS)
			cli_usage("--wait takes all, or some of lock, disk, throttled, runnable, "
				  "sleeping, idle and running, not '%.*s'",
				  (int)len, text);
		hidden &= ~(1U << kind);
		text += len;
	} while (*text++);
	return hidden;
}

const char *load_profile_event(const char *event, const char *waits)
{
	u32 hidden;

	if (waits && event && strcmp(event, WALL_EVENT) != 0 && strcmp(event, NSD_OFF_CPU) != 0)
		cli_usage("--wait goes with --event " NSD_OFF_CPU " or " WALL_EVENT);
	if (event || !waits)
		return event;
	/* Running is no wait, so it counts only if it is named. */
	hidden = load_profile_hidden_waits(waits, false);
	return !strcmp(waits, "all") || hidden & 1U << NSD_WAIT_NONE ? NSD_OFF_CPU : WALL_EVENT;
}

void load_profile_settle_input(struct load_options *load)
{
	if (!load->input && load->samples && access(DEFAULT_CAPTURE, F_OK)) {
		load->input = load->samples;
		load->samples = NULL;
	}
	load->input = load->input ?: DEFAULT_CAPTURE;
}

struct error *load_profile(struct loaded_profile *lp)
{
	u32 hidden_waits = load_profile_hidden_waits(lp->waits, lp->hides_idle);
	const char *kallsyms = lp->symbols.kallsyms;
	struct error *err;

	lp->load.event = load_profile_event(lp->load.event, lp->waits);
	load_profile_settle_input(&lp->load);
	if (kallsyms && access(kallsyms, R_OK))
		return error_errno("--kallsyms %s", kallsyms);
	lp->load.symbols = true;
	lp->symbols.input_written = time_written(lp->load.input);
	err = symbolizer_create(&lp->symbols, &lp->symbolizer);
	err = err ?: profile_create(lp->symbolizer, lp->timeline, &lp->profile);
	if (err)
		return err;
	profile_choose_event(lp->profile, load_is_wall(&lp->load), hidden_waits);
	err = load(&lp->load, feed, lp, &lp->loaded);
	err = err ?: cgroup_usage_finish(&lp->cgroups, lp->loaded.model, &lp->loaded.scope);
	if (err)
		return err;
	lp->span = find_span(lp);
	lp->span.unrecorded = model_unrecorded(lp->loaded.model, lp->span.from, lp->span.to);
	cli_progress("naming frames");
	err = profile_finish(lp->profile, lp->loaded.model, &lp->loaded.scope);
	cli_progress_done();
	return err;
}

void loaded_profile_deinit(struct loaded_profile *lp)
{
	profile_destroy(lp->profile);
	symbolizer_destroy(lp->symbolizer);
	lp->profile = NULL;
	lp->symbolizer = NULL;
	cgroup_usage_deinit(&lp->cgroups);
	loaded_deinit(&lp->loaded);
	vec_deinit(&lp->symbols.binaries);
}

/* Rounded down, so that 100.0% means all. */
static void add_share(struct buf *buf, u64 part, u64 whole)
{
	u64 thousandths = part * 1000 / whole;

	buf_printf(buf, "%llu.%llu%%", thousandths / 10, thousandths % 10);
}

static const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

struct missed {
	const struct profile_file *file;
	size_t group; /* the rank of the worst file with the same reason and cure */
};

static int compare_missed(const void *left, const void *right)
{
	const struct missed *a = left, *b = right;
	int order = compare(a->group, b->group);

	order = order ?: compare(b->file->unnamed_samples, a->file->unnamed_samples);
	order = order ?: compare(b->file->unnamed_frames, a->file->unnamed_frames);
	return order ?: compare(a->file, b->file);
}

static bool group_by_reason(struct missed *list, size_t count)
{
	CLEANUP(intern_deinit) struct intern reasons = { 0 };

	qsort(list, count, sizeof(*list), compare_missed);
	for (size_t i = 0; i < count; i++) {
		const char *key[] = { list[i].file->reason, list[i].file->cure };

		list[i].group = intern_add(&reasons, key, sizeof(key));
		if (list[i].group == INTERN_NONE)
			return false;
	}
	qsort(list, count, sizeof(*list), compare_missed);
	return true;
}

static void add_miss(struct buf *buf, const struct profile_file *file, bool with_reason)
{
	buf_add_str(buf, "  ");
	text_add_printable(buf, file->path);
	if (file->build_id[0])
		buf_printf(buf, " (build ID %s)", file->build_id);
	buf_printf(buf, ": %llu sample%s, %llu frame%s\n", file->unnamed_samples,
		   plural(file->unnamed_samples), file->unnamed_frames,
		   plural(file->unnamed_frames));
	if (!with_reason)
		return;
	buf_add_str(buf, "    why: ");
	text_add_printable(buf, file->reason);
	buf_add_str(buf, "\n    fix: ");
	text_add_printable(buf, file->cure);
	buf_add_char(buf, '\n');
}

static void add_misses(struct buf *buf, const struct profile *profile, size_t limit)
{
	AUTO_FREE struct missed *list = calloc(profile->files.len + 1, sizeof(*list));
	size_t count = 0;

	vec_for_each(file, &profile->files)
		if (list && file->unnamed_frames)
			list[count++].file = file;
	if (!list || !group_by_reason(list, count)) {
		buf->failed = true;
		return;
	}
	if (count)
		buf_add_str(buf, "Without a name:\n");
	limit = min(limit, count);
	for (size_t i = 0; i < limit; i++)
		add_miss(buf, list[i].file, i + 1 == limit || list[i + 1].group != list[i].group);
	if (count > limit)
		buf_printf(buf, "  and %zu more; nsdump report --full lists them all\n",
			   count - limit);
}

static void add_unverified(struct buf *buf, const struct profile *profile, size_t limit)
{
	size_t count = 0;

	vec_for_each(file, &profile->files) {
		if (!file->unverified || !file->origin[0] || ++count > limit)
			continue;
		if (count == 1)
			buf_add_str(buf, "Unverified, since no sure build ID ties these files to "
					 "what ran (--verified-only leaves them out):\n");
		buf_add_str(buf, "  ");
		text_add_printable(buf, file->path);
		buf_printf(buf, ": %llu sample%s, from ", file->samples, plural(file->samples));
		text_add_printable(buf, file->origin);
		buf_add_char(buf, '\n');
	}
	if (count > limit)
		buf_printf(buf, "  and %zu more; nsdump report --full lists them all\n",
			   count - limit);
}

static void add_inferences(struct buf *buf, const struct profile_summary *summary)
{
	if (summary->undescribed)
		buf_printf(buf,
			   "In %llu sample%s of compiled Java code an inlined method is not "
			   "certain: %llu have one marked (inferred), and in the rest it would "
			   "count for its caller; java -XX:+UnlockDiagnosticVMOptions "
			   "-XX:+DebugNonSafepoints shows more.\n",
			   summary->undescribed, plural(summary->undescribed),
			   summary->inferred - summary->unflushed);
	if (summary->unflushed)
		buf_printf(buf,
			   "The function of %llu sample%s is marked (inferred), because a jitdump "
			   "lacks its end and newer code may have been there; record until the "
			   "program exits, or add a map, as with node --perf-basic-prof.\n",
			   summary->unflushed, plural(summary->unflushed));
}

static void add_truncated(struct buf *buf, const struct profile_summary *summary)
{
	u64 broken = summary->with_stack - summary->whole - summary->cut_by_kernel -
		     summary->cut_in_unwinding;

	if (broken)
		buf_printf(buf,
			   "Frame pointers did not lead to the thread's first function in %llu "
			   "sample%s; nsdump record needs them only with --call-graph fp, or "
			   "for code that it has no unwind table of.\n",
			   broken, plural(broken));
	if (summary->cut_by_kernel)
		buf_printf(buf,
			   "The kernel cut the stacks of %llu sample%s at its limit; use nsdump "
			   "record without --call-graph fp, or raise kernel.perf_event_max_stack "
			   "with sysctl.\n",
			   summary->cut_by_kernel, plural(summary->cut_by_kernel));
	if (summary->cut_in_unwinding)
		buf_printf(
			buf,
			"Unwinding stopped early in %llu sample%s: the stack was deeper than its "
			"copy, or a file has no unwind table.\n",
			summary->cut_in_unwinding, plural(summary->cut_in_unwinding));
	if (summary->degraded)
		buf_printf(buf,
			   "The recorder fell back to frame pointers in %llu sample%s that could "
			   "not wait to be unwound; a lower -F leaves it more time.\n",
			   summary->degraded, plural(summary->degraded));
	if (summary->runtime_lost)
		buf_printf(buf,
			   "The Python or Java frames of %llu sample%s could not be read, which "
			   "leaves the native stack; nsdump info shows any note on why.\n",
			   summary->runtime_lost, plural(summary->runtime_lost));
	add_inferences(buf, summary);
}

static void add_hidden_waits(struct buf *buf, const struct profile *profile)
{
	if (!profile->summary.hidden_weight)
		return;
	buf_printf(buf, "Left out: %.1f s of %s; --wait all shows them.\n",
		   (double)profile->summary.hidden_weight / NSEC_PER_SEC,
		   profile->hidden_waits == 1U << NSD_WAIT_IDLE ? "threads that had no work" :
								  "other kinds of wait");
}

static void add_summary(struct buf *buf, const struct profile *profile, size_t limit)
{
	const struct profile_summary *summary = &profile->summary;

	if (!summary->samples) {
		buf_add_str(buf,
			    profile->model->info.samples || profile->model->info.of_journal ?
				    "No samples in this selection.\n" :
				    "No samples. nsdump record takes some, and --samples joins "
				    "those of perf.\n");
		return add_hidden_waits(buf, profile);
	}
	buf_add_str(buf, "Named ");
	add_share(buf, summary->named, summary->samples);
	buf_printf(buf, " of %llu sample%s, and ", summary->samples, plural(summary->samples));
	add_share(buf, summary->named_frames, summary->frames);
	buf_printf(buf, " of their %llu frame%s.", summary->frames, plural(summary->frames));
	if (summary->with_stack) {
		buf_add_str(buf, " Whole stacks: ");
		add_share(buf, summary->whole, summary->with_stack);
		buf_add_char(buf, '.');
	}
	buf_add_char(buf, '\n');
	add_hidden_waits(buf, profile);
	add_truncated(buf, summary);
	add_unverified(buf, profile, limit);
	add_misses(buf, profile, limit);
}

static void add_loss(struct buf *buf, size_t start, u64 count, const char *what)
{
	if (count)
		buf_printf(buf, "%s %llu %s%s", buf->len == start ? "Lost" : ",", count, what,
			   plural(count));
}

/* One line, however many there are: standard error has had each. */
static void add_gaps(struct buf *buf, const struct profile *profile)
{
	struct window window = scope_window(profile->model, &profile->scope);
	u64 count = 0, length = 0;

	vec_for_each(gap, &profile->model->gaps) {
		u64 outside = window.since - min(window.since, gap->from) + gap->to -
			      min(gap->to, window.until);

		if (!gap_is_in(gap, window))
			continue;
		count++;
		length += outside ? gap->to - gap->from - outside : gap_length(profile->model, gap);
	}
	if (!count)
		return;
	buf_add_str(buf, "Nothing was recorded for ");
	ending_add_duration(buf, length);
	buf_printf(buf, ", in %llu gap%s.\n", count, plural(count));
}

void load_profile_add_brief(struct buf *buf, const struct profile *profile)
{
	const struct profile_summary *summary = &profile->summary;
	const struct stream_info *info = &profile->model->info;
	size_t start;

	if (summary->samples) {
		buf_add_str(buf, "Named ");
		add_share(buf, summary->named, summary->samples);
		buf_add_str(buf, " of samples");
		if (summary->unverified) {
			buf_add_str(buf, ", ");
			add_share(buf, summary->unverified, summary->samples);
			buf_add_str(buf, " unverified");
		}
		if (summary->inferred) {
			buf_add_str(buf, ", ");
			add_share(buf, summary->inferred, summary->samples);
			buf_add_str(buf, " by inference");
		}
		buf_add_str(buf, summary->with_stack ? ". Whole stacks: " : ". No call chains");
		if (summary->with_stack)
			add_share(buf, summary->whole, summary->with_stack);
		buf_add_str(buf, ".\n");
		add_hidden_waits(buf, profile);
	} else {
		add_summary(buf, profile, 0);
	}
	add_gaps(buf, profile);
	start = buf->len;
	add_loss(buf, start, info->lost_samples, "sample");
	add_loss(buf, start, info->lost_events, "task event");
	add_loss(buf, start, info->lost_mappings, "mapping");
	add_loss(buf, start, info->unknown_records, "newer record");
	if (!model_complete(profile->model))
		buf_add_str(buf, buf->len == start ? "The input is incomplete" : "; incomplete");
	if (buf->len > start)
		buf_add_str(buf, ".\n");
}

void load_profile_add_summary(struct buf *buf, const struct profile *profile)
{
	add_summary(buf, profile, SIZE_MAX);
	add_gaps(buf, profile);
}

void load_profile_print_summary(const struct profile *profile)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };

	cli_progress_done();
	add_summary(&text, profile, FILES_SHOWN);
	error_free(write_all(STDERR_FILENO, "standard error", text.data, text.len));
}
