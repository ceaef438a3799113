/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A recording's file. It has no name until the recording has started, and then grows in place. */
#ifndef NSDUMP_RECORD_DESTINATION_H
#define NSDUMP_RECORD_DESTINATION_H

#include "base/output.h"

struct destination {
	int fd; /* readers see that the file still grows until every copy of this is closed */
	char *old; /* the name for an earlier file */
	struct output output; /* its name is for messages */
};

/* "-" is standard output. Needs destination_deinit() on failure too. */
struct error *destination_open(struct destination *destination, const char *path);
/* Gives the file its name, and an earlier one that name with ".old". */
struct error *destination_publish(struct destination *destination);
struct error *destination_close(struct destination *destination);
/* Removes a file that was not published. */
void destination_deinit(struct destination *destination);

#endif
