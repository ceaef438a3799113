/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reads a bbolt database, such as containerd's, while its owner has it locked and writes to it.
 * The file is a tree of buckets, whose keys are texts. It is not trusted.
 */
#ifndef NSDUMP_CONTAINERS_BOLT_H
#define NSDUMP_CONTAINERS_BOLT_H

#include "base/buf.h"

/* One transaction's view of the file. It owns nothing. */
struct bolt {
	int fd;
	u32 page_size;
	u64 transaction;
	u64 root;
	u64 allowance; /* bytes that may still be read, which ends a loop of pages */
};

/* Takes the last transaction. False if @fd is no such database. */
bool bolt_begin(struct bolt *bolt, int fd);
/* Whether all that was read since then is sound. A later transaction may reuse any page. */
bool bolt_is_current(const struct bolt *bolt);

/*
 * A bucket is held as the bytes that bolt_bucket() gives, and NULL is the outermost one. Each of
 * these replaces the contents of its last argument, which may be @parent, and gives false if there
 * is no such thing.
 */
bool bolt_bucket(struct bolt *bolt, const struct buf *parent, const char *key, struct buf *bucket);
bool bolt_value(struct bolt *bolt, const struct buf *parent, const char *key, struct buf *value);
/* The keys of the buckets in @parent, each with a NUL. */
bool bolt_list(struct bolt *bolt, const struct buf *parent, struct buf *keys);

#endif
