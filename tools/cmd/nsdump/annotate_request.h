/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command line of nsdump annotate. */
#ifndef NSDUMP_CMD_NSDUMP_ANNOTATE_REQUEST_H
#define NSDUMP_CMD_NSDUMP_ANNOTATE_REQUEST_H

#include "annotate/annotate.h"
#include "cmd/common/load.h"

struct annotate_request {
	struct load_options load;
	struct annotate_options options;
	const char *path;
	const char *output;
};

/* @request comes with its defaults. Exits on a usage error. */
void annotate_request_parse(int argc, char **argv, struct annotate_request *request);

#endif
