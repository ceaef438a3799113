/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a process has written to a file with fwrite(), and has not flushed yet. The process is only
 * read, which can block. It must have glibc or musl as a shared library.
 */
#ifndef NSDUMP_RECORD_FILES_STDIO_BUFFER_H
#define NSDUMP_RECORD_FILES_STDIO_BUFFER_H

#include "base/buf.h"
#include "record/helpers/origin.h"

/* The address of the process's FILE for a file with the base name of @path, or 0. */
u64 stdio_find_stream(const struct file_origin *origin, const char *path);
/* Appends the bytes, which are untrusted. False if that stream is not there any more. */
bool stdio_read_buffer(const struct file_origin *origin, const char *path, u64 stream,
		       struct buf *bytes);

#endif
