// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The program nsdump-lttng converts the trace and sends the records through a pipe, because
 * libbabeltrace2 aborts on some damaged traces, and with glib would slow every start of nsdump. A
 * conversion that fails before its first record sends a note alone, which is the error.
 */
#include "import/lttng/lttng.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>

#include "base/child.h"
#include "base/input.h"
#include "base/open.h"
#include "import/lttng/find.h"

#define CONVERTER "../libexec/nsstatedump/nsdump-lttng"
#define EXIT_NO_LIBRARY 127 /* from the dynamic linker */

struct lttng_source {
	struct source source;
	struct input *in;
	pid_t child;
	struct buf record;
	u64 last_time;
	bool held; /* `record` has been read but not given out */
	bool done;
};

bool lttng_is_trace(const char *path)
{
	CLEANUP(trace_list_deinit) struct trace_list traces = { 0 };

	trace_list_find(&traces, path);
	return traces.paths.len || traces.nr_userspace;
}

/* Leaves `record` empty at the pipe's end. */
static struct error *read_record(struct lttng_source *lttng)
{
	struct nsd_header header;
	struct input *in = lttng->in;
	struct error *err = input_fill(in, sizeof(header));

	lttng->record.len = 0;
	if (err || input_len(in) < sizeof(header))
		return err;
	memcpy(&header, input_data(in), sizeof(header));
	err = input_fill(in, header.size);
	if (err || input_len(in) < header.size)
		return err;
	buf_add(&lttng->record, input_data(in), header.size);
	input_consume(in, header.size);
	return lttng->record.failed ? error_oom() : NULL;
}

static int reap(struct lttng_source *lttng)
{
	/* Where SIGCHLD is ignored, there is no status to be had. */
	int status = max(child_wait(lttng->child), 0);

	lttng->child = 0;
	return status;
}

static struct error *lttng_next(struct source *source, const struct nsd_header **rec)
{
	struct lttng_source *lttng = container_of(source, struct lttng_source, source);
	struct error *err = lttng->held || lttng->done ? NULL : read_record(lttng);
	struct nsd_header *header;

	lttng->held = false;
	if (err)
		return err;
	if (!lttng->done && !lttng->record.len) {
		lttng->done = true;
		if (reap(lttng) &&
		    !record_put_note(&lttng->record, 0,
				     "%s: incomplete: babeltrace2 crashed on it; read up to there",
				     lttng->in->name))
			return error_oom();
	} else if (lttng->done) {
		lttng->record.len = 0;
	}
	source->ended = !lttng->record.len;
	if (source->ended)
		return NULL;
	header = (void *)lttng->record.data;
	lttng->last_time = max(lttng->last_time, header->timestamp);
	header->timestamp = lttng->last_time;
	*rec = header;
	return NULL;
}

static void lttng_destroy(struct source *source)
{
	struct lttng_source *lttng = container_of(source, struct lttng_source, source);

	if (lttng->child > 0) {
		kill(lttng->child, SIGKILL);
		reap(lttng);
	}
	input_close(lttng->in);
	buf_deinit(&lttng->record);
	free(lttng);
}

static const struct source_ops lttng_ops = { .next = lttng_next, .destroy = lttng_destroy };

static struct error *start(struct lttng_source *lttng, const char *path, char *converter)
{
	char *const argv[] = { converter, (char *)path, NULL };
	const struct nsd_note *note;
	struct error *err;
	int fds[2];

	if (pipe2(fds, O_CLOEXEC))
		return error_errno("%s: cannot start to read it", path);
	lttng->child = child_spawn(
		&(struct child_program){ .argv = argv, .output = fds[1], .quiet = true });
	err = lttng->child < 0 ? error_errno("%s: cannot run %s", path, converter) : NULL;
	close(fds[1]);
	err = error_first(err, input_from_fd(fds[0], path, &lttng->in)) ?: read_record(lttng);
	if (err)
		return err;
	if (!lttng->record.len && reap(lttng) == W_EXITCODE(EXIT_NO_LIBRARY, 0))
		return error_new(ENOTSUP,
				 "%s: reading CTF needs libbabeltrace2; install babeltrace2", path);
	if (!lttng->record.len)
		return error_new(EINVAL, "%s: babeltrace2 crashed on this trace; it is damaged",
				 path);
	note = record_as(lttng->record.data, nsd_note);
	if (note->header.id == NSD_NOTE)
		return error_new(EINVAL, "%s: %s", path, record_text(note, note->text));
	lttng->held = true;
	return NULL;
}

struct error *lttng_open(const char *path, struct source **ret)
{
	CLEANUP(trace_list_deinit) struct trace_list traces = { 0 };
	AUTO_FREE char *converter = path_beside_program(CONVERTER);
	struct lttng_source *lttng;
	struct error *err;

	if (!converter)
		return error_new(ENOTSUP,
				 "%s: this build cannot read CTF traces, as there is no " CONVERTER
				 " from its folder; install libbabeltrace2-dev and build again",
				 path);
	trace_list_find(&traces, path);
	if (traces.failed)
		return error_oom();
	if (!traces.paths.len && traces.nr_userspace)
		return error_new(
			ENOTSUP,
			"%s: an LTTng-UST trace does not describe tasks; add their ids to it with babeltrace2's filter.nsstatedump.ids",
			path);
	if (!traces.paths.len)
		return error_new(EINVAL, "%s: holds no CTF trace; name the folder of one", path);
	lttng = calloc(1, sizeof(*lttng));
	if (!lttng)
		return error_oom();
	lttng->source = (struct source){ .ops = &lttng_ops, .fd = -1 };
	err = start(lttng, path, converter);
	if (err)
		lttng_destroy(&lttng->source);
	else
		*ret = &lttng->source;
	return err;
}
