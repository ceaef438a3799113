/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Who owns and may read what we write, and what is never written over. See docs/formats.md. */
#ifndef NSDUMP_BASE_OUTPUT_RULES_H
#define NSDUMP_BASE_OUTPUT_RULES_H

#include <sys/stat.h>

#include "base/error.h"

#define OUTPUT_PRIVATE \
	0x1 /* not everybody may read the input, so a new file is its owner's alone */
#define OUTPUT_COMMAND_LINES 0x2 /* if it is private, so becomes a file that was there before */
#define OUTPUT_CAPTURE 0x4 /* may replace a capture, and is locked while it is written */

/* OUTPUT_PRIVATE unless everybody may read @path. "-" is standard input, NULL the live system. */
unsigned int output_flags_for_input(const char *path);

/* What to create a file with. The umask applies. */
static inline mode_t output_mode(unsigned int flags)
{
	return flags & OUTPUT_PRIVATE ? 0600 : 0666;
}

/* Fails if @path is a read-only file, or a recording in a format other than the one of @flags. */
struct error *output_check_replace(const char *path, unsigned int flags);

/* For a file that we created. Under sudo it goes to the caller. */
void output_own_new(int fd);
/* For one that will replace @path: it gets that file's owner, group, mode and access list. */
struct error *output_own_replacement(int fd, const char *path, const struct stat *old,
				     unsigned int flags);
/* For a descriptor that we were given, such as a redirection: checks and narrows its file. */
struct error *output_adopt(int fd, const char *name, unsigned int flags);

/* mkdir() and symlink() under the same rules. */
int output_mkdir(const char *path, unsigned int flags);
int output_symlink(const char *target, const char *path);

#endif
