/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef NSDUMP_CAPTURE_MERGE_H
#define NSDUMP_CAPTURE_MERGE_H

#include "capture/source.h"

/*
 * Merges sources by time; among equal times the earlier source goes first. A record is held back
 * until every other source has a later one, has ended, or has moved its horizon past it, so a live
 * source must wake its descriptor regularly.
 *
 * The first source provides the stream's start record, and the others' are dropped. The result
 * ends with an end record if every source that had a start record had an end record.
 * Takes the sources over, also on failure.
 */
struct error *merge_create(struct source **sources, size_t count, struct source **ret);

#endif
