/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A stream's moments and gaps, as every view shows them. */
#ifndef NSDUMP_MODEL_MOMENT_H
#define NSDUMP_MODEL_MOMENT_H

#include "base/json.h"
#include "model/scope_time.h"

/* "2026-12-29 03:00:00.250" in the local zone, or seconds if the stream has no wall clock. */
void moment_add_text(struct buf *buf, const struct model *model, u64 time);
/* ISO 8601, or null. */
void moment_add_json(struct json *json, const char *key, const struct model *model, u64 time);
/* Seconds on its boot's monotonic clock, and " of boot ID" if the stream has several. */
void moment_add_seconds(struct buf *buf, const struct model *model, u64 time);
/* What follows a start in seconds: " to" and the end, or nothing for TIME_MAX. */
void moment_add_end(struct buf *buf, const struct model *model, u64 ended);

/* Whether time is missing from @window there. */
bool gap_is_in(const struct gap *gap, struct window window);
/* As a wall clock would measure it. */
u64 gap_length(const struct model *model, const struct gap *gap);
/* "from 2026-12-29 03:00:00.000 to 2026-12-29 03:02:10.500, in which the machine booted again" */
void gap_add_text(struct buf *buf, const struct model *model, const struct gap *gap);
/* The members of an object. */
void gap_add_json(struct json *json, const struct model *model, const struct gap *gap);
/* The member "gaps": those in @window. */
void gaps_add_json(struct json *json, const struct model *model, struct window window);

#endif
