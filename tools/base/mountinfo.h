/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The start of a line of /proc/PID/mountinfo, for the code that does not link libmount. */
#ifndef NSDUMP_BASE_MOUNTINFO_H
#define NSDUMP_BASE_MOUNTINFO_H

#include <stdbool.h>
#include <sys/types.h>

struct mountinfo_entry {
	dev_t device;
	const char *root; /* the folder of the file system that is mounted */
	const char *point;
};

/* Changes @line, and points into it. False if it is too short. */
bool mountinfo_parse(char *line, struct mountinfo_entry *entry);

#endif
