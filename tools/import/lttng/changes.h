/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What one event of LTTng's or perf's says about a task. */
#ifndef NSDUMP_IMPORT_LTTNG_CHANGES_H
#define NSDUMP_IMPORT_LTTNG_CHANGES_H

#include "import/lttng/bt.h"
#include "import/lttng/tracker.h"

/* Each fills @change, which then points into the event. A tid of 0 means that it says nothing. */
typedef void (*change_decoder)(const struct ctf_event *event, struct change *change);

/* For the event's class. Never NULL: any event may have contexts. */
change_decoder change_decoder_of(const struct ctf_event *event);

/* Appends the sample that an event with perf_ip is. */
void put_perf_sample(struct buf *out, const struct ctf_event *event, u16 number);

#endif
