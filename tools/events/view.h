/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns records into events: a task record into one per level, any other into one. */
#ifndef NSDUMP_EVENTS_VIEW_H
#define NSDUMP_EVENTS_VIEW_H

#include "base/vec.h"
#include "capture/record.h"
#include "events/event_class.h"

struct event_layout;

/* All zeros is a new one. Its event classes stay in place until view_deinit(). */
struct event_view {
	struct event_layout *layouts[SCHEMA_ID_LIMIT];
	VEC(struct event_value) values;
	const struct nsd_header *rec;
	const struct nsd_task *task;
	unsigned int left;
};

/*
 * Starts on @rec, which must stay valid while its events are taken. A record of a newer release
 * gives nsdump_unknown.
 */
struct error *view_set(struct event_view *view, const struct nsd_header *rec);
/* The record's next event, valid until the next call; false after the last. */
bool view_next(struct event_view *view, struct event *event);

/* Passes over the record's remaining events. */
static inline void view_drop(struct event_view *view)
{
	view->left = 0;
}

void view_deinit(struct event_view *view);

#endif
