// SPDX-License-Identifier: GPL-2.0-or-later
/* One self-contained page: what the build made of page/, around the capture as JSON. */
#include <string.h>

#include "export/html_data.h"

#define DATA_MARK "@DATA@"

static const unsigned char page[] = {
#include "page.inc"
	0
};

static struct error *write_html(const struct export_job *job, struct output *out)
{
	const char *text = (const char *)page;
	const char *mark = strstr(text, DATA_MARK);
	struct error *err;

	buf_add(&out->buf, text, (size_t)(mark - text));
	err = html_data_write(job, out);
	buf_add_str(&out->buf, mark + strlen(DATA_MARK));
	return err;
}

const struct exporter html_exporter = {
	.name = "html",
	.suffix = ".html",
	.flags = EXPORT_TIMED,
	.write = write_html,
};
