/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where nsdump export writes. A path of "-" is standard input or output. */
#ifndef NSDUMP_CMD_NSDUMP_EXPORT_OUTPUT_H
#define NSDUMP_CMD_NSDUMP_EXPORT_OUTPUT_H

#include "export/export.h"

/* What an export calls its input: the last part of the path. */
void export_add_title(struct buf *buf, const char *input);

/* "-" where the data can go there; otherwise a name after the input's, built in the empty @name. */
const char *export_default_output(struct buf *name, const struct exporter *exporter,
				  const char *input);

#endif
