// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/script_events.h"

#include <errno.h>

#include "capture/record.h"

#define MODIFIERS "ukhIGHpPSDWebR"

static size_t plain_len(const char *name)
{
	const char *colon = strrchr(name, ':');

	return colon && !colon[1 + strspn(colon + 1, MODIFIERS)] ? (size_t)(colon - name) :
								   strlen(name);
}

static bool add_spelling(struct script_events *events, const char *name, u64 time)
{
	struct nsd_sample_event event = { 0 };
	size_t at;

	event.number = intern_add(&events->plain_names, name, plain_len(name));
	if (event.number == INTERN_NONE || !vec_push(&events->numbers, (u16)event.number))
		return false;
	if (event.number < events->names.len)
		return record_put_note(events->out, time,
				       "the samples of %.200s count as those of %.200s; perf.data "
				       "would keep them apart",
				       name, events->names.at[event.number]);
	at = record_begin(events->out, NSD_SAMPLE_EVENT);
	event.name = record_add_text(events->out, at, name);
	return record_end(events->out, at, &event, time) && vec_push(&events->names, name);
}

struct error *script_events_number(struct script_events *events, struct slice name, u64 time,
				   u16 *number)
{
	u32 spelling;

	if (!name.len)
		name = slice_of("samples");
	spelling = intern_add(&events->spellings, name.at, name.len);
	if (spelling == SCRIPT_MAX_EVENTS)
		return error_new(E2BIG, "has more than %d events", SCRIPT_MAX_EVENTS);
	if (spelling == INTERN_NONE ||
	    (spelling == events->numbers.len &&
	     !add_spelling(events, intern_get(&events->spellings, spelling), time)))
		return error_oom();
	*number = events->numbers.at[spelling];
	return NULL;
}

void script_events_deinit(struct script_events *events)
{
	intern_deinit(&events->spellings);
	intern_deinit(&events->plain_names);
	vec_deinit(&events->numbers);
	vec_deinit(&events->names);
}
