// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/importer.h"

#include <string.h>

static struct error *importer_next(struct source *source, const struct nsd_header **rec)
{
	struct importer *importer = container_of(source, struct importer, source);
	struct record_queue *queue = &importer->queue;
	struct error *err = NULL;

	while (!err && !queue->buf.failed && !record_queue_peek(queue) && !importer->finished)
		err = importer->ops->advance(importer);
	if (err || queue->buf.failed)
		return err ?: error_oom();
	*rec = record_queue_pop(queue);
	source->ended = !*rec;
	return NULL;
}

static void importer_destroy(struct source *source)
{
	struct importer *importer = container_of(source, struct importer, source);

	importer->ops->deinit(importer);
	buf_deinit(&importer->queue.buf);
	free(importer->name);
	free(importer);
}

void *importer_create(const struct importer_ops *ops, size_t size, const char *name)
{
	static const struct source_ops source_ops = { .next = importer_next,
						      .destroy = importer_destroy };
	char *copy = strdup(name);
	struct importer *importer = copy ? calloc(1, size) : NULL;

	if (importer)
		*importer = (struct importer){ .source = { .ops = &source_ops, .fd = -1 },
					       .ops = ops,
					       .name = copy };
	else
		free(copy);
	return importer;
}
