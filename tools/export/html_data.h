/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef NSDUMP_EXPORT_HTML_DATA_H
#define NSDUMP_EXPORT_HTML_DATA_H

#include "export/export.h"

/* Appends the JSON that page/capture.js describes and reads. It is safe in a script element. */
struct error *html_data_write(const struct export_job *job, struct output *out);

#endif
