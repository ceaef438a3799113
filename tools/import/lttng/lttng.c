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
#include "import/importer.h"

#define CONVERTER "../libexec/nsstatedump/nsdump-lttng"
#define EXIT_NO_LIBRARY 127 /* from the dynamic linker */

struct lttng_source {
	struct importer base;
	struct input *in;
	pid_t child;
};

/* Leaves the queue empty at the pipe's end. */
static struct error *read_record(struct lttng_source *lttng)
{
	struct nsd_header header;
	struct input *in = lttng->in;
	struct error *err = input_fill(in, sizeof(header));

	if (err || input_len(in) < sizeof(header))
		return err;
	memcpy(&header, input_data(in), sizeof(header));
	err = input_fill(in, header.size);
	if (err || input_len(in) < header.size)
		return err;
	lttng->base.time = max(lttng->base.time, header.timestamp);
	record_put_copy(&lttng->base.queue.buf, (const void *)input_data(in), lttng->base.time);
	input_consume(in, header.size);
	return lttng->base.queue.buf.failed ? error_oom() : NULL;
}

static int reap(struct lttng_source *lttng)
{
	/* Where SIGCHLD is ignored, there is no status to be had. */
	int status = max(child_wait(lttng->child), 0);

	lttng->child = 0;
	return status;
}

static struct error *advance(struct importer *importer)
{
	struct lttng_source *lttng = container_of(importer, struct lttng_source, base);
	struct error *err = read_record(lttng);

	importer->finished = !err && !importer->queue.buf.len;
	if (importer->finished && reap(lttng))
		importer_note(importer, "incomplete: babeltrace2 crashed on it; read up to there");
	return err;
}

static void deinit(struct importer *importer)
{
	struct lttng_source *lttng = container_of(importer, struct lttng_source, base);

	if (lttng->child > 0) {
		kill(lttng->child, SIGKILL);
		reap(lttng);
	}
	input_close(lttng->in);
}

static const struct importer_ops lttng_ops = { .advance = advance, .deinit = deinit };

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
	note = record_as(record_queue_peek(&lttng->base.queue), nsd_note);
	if (!note && reap(lttng) == W_EXITCODE(EXIT_NO_LIBRARY, 0))
		return error_new(ENOTSUP,
				 "%s: reading CTF needs libbabeltrace2; install babeltrace2", path);
	if (!note)
		return error_new(EINVAL, "%s: babeltrace2 crashed on this trace; it is damaged",
				 path);
	if (note->header.id == NSD_NOTE)
		return error_new(EINVAL, "%s: %s", path, record_text(note, note->text));
	return NULL;
}

struct error *lttng_open(const char *path, const struct trace_list *traces, struct source **ret)
{
	AUTO_FREE char *converter = path_beside_program(CONVERTER);
	struct lttng_source *lttng;

	if (!converter)
		return error_new(ENOTSUP,
				 "%s: this build cannot read CTF traces, as there is no " CONVERTER
				 " from its folder; install libbabeltrace2-dev and build again",
				 path);
	if (traces->failed)
		return error_oom();
	if (!traces->paths.len)
		return error_new(
			ENOTSUP,
			"%s: an LTTng-UST trace does not describe tasks; add their ids to it with babeltrace2's filter.nsstatedump.ids",
			path);
	lttng = importer_create(&lttng_ops, sizeof(*lttng), path);
	return lttng ? source_give(&lttng->base.source, start(lttng, path, converter), ret) :
		       error_oom();
}
