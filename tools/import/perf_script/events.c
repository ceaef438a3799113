// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_script/events.h"

#include <errno.h>

#include "capture/record.h"

struct error *script_events_number(struct script_events *events, struct slice name, u64 time,
				   u16 *number)
{
	size_t known = events->names.entries.len, at;
	struct nsd_sample_event event = { 0 };

	if (!name.len)
		name = slice_of("samples");
	event.number = intern_add(&events->names, name.at, name.len);
	if (event.number == SCRIPT_MAX_EVENTS)
		return error_new(E2BIG, "has more than %d events", SCRIPT_MAX_EVENTS);
	if (event.number == INTERN_NONE)
		return error_oom();
	*number = (u16)event.number;
	if (event.number < known)
		return NULL;
	at = record_begin(events->out, NSD_SAMPLE_EVENT);
	event.name = record_add_text(events->out, at, intern_get(&events->names, event.number));
	return record_end(events->out, at, &event, time) ? NULL : error_oom();
}

void script_events_deinit(struct script_events *events)
{
	intern_deinit(&events->names);
}
