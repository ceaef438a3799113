// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/writer.h"

#include "base/output.h"
#include "events/ctf.h"
#include "events/view.h"

struct event_writer {
	struct ctf_writer *ctf;
	/* For the formats of lines. */
	void (*add_line)(struct buf *buf, const struct event *event);
	struct event_view view;
	struct output out;
};

struct error *event_writer_create(enum event_format format, const char *path, unsigned int flags,
				  struct event_writer **ret)
{
	struct event_writer *writer = calloc(1, sizeof(*writer));
	struct error *err;

	if (!writer)
		return error_oom();
	writer->add_line = format == EVENT_FORMAT_JSON ? event_add_json : event_add_text;
	if (format == EVENT_FORMAT_CTF)
		err = ctf_writer_create(path, flags, &writer->ctf);
	else
		err = output_open(&writer->out, path, flags);
	if (err)
		event_writer_destroy(writer);
	else
		*ret = writer;
	return err;
}

struct error *event_writer_add(struct event_writer *writer, const struct nsd_header *rec)
{
	struct error *err;
	struct event event;

	if (writer->ctf)
		return ctf_writer_add(writer->ctf, rec);
	err = view_set(&writer->view, rec);
	while (!err && view_next(&writer->view, &event))
		writer->add_line(&writer->out.buf, &event);
	return err ?: output_drain(&writer->out);
}

struct error *event_writer_flush(struct event_writer *writer)
{
	return writer->ctf ? ctf_writer_flush(writer->ctf) : output_flush(&writer->out);
}

struct error *event_writer_finish(struct event_writer *writer)
{
	return writer->ctf ? ctf_writer_flush(writer->ctf) : output_commit(&writer->out);
}

void event_writer_destroy(struct event_writer *writer)
{
	if (!writer)
		return;
	ctf_writer_destroy(writer->ctf);
	view_deinit(&writer->view);
	output_deinit(&writer->out);
	free(writer);
}
