// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/wait.h"

const char *wait_name(enum nsd_wait kind)
{
	static const char *const names[WAIT_KINDS] = {
		[NSD_WAIT_NONE] = "running",	  [NSD_WAIT_LOCK] = "lock",
		[NSD_WAIT_DISK] = "disk",	  [NSD_WAIT_THROTTLED] = "throttled",
		[NSD_WAIT_RUNNABLE] = "runnable", [NSD_WAIT_SLEEPING] = "sleeping",
		[NSD_WAIT_IDLE] = "idle",
	};

	return names[kind];
}

const struct nsd_sample *wait_clip(const struct nsd_sample *sample, u64 since, u64 until,
				   struct buf *scratch)
{
	u64 end = sample->header.timestamp, start = end - min(end, sample->period);
	struct nsd_sample *part;

	if (since <= start && end <= until)
		return sample;
	start = max(start, since);
	end = min(end, until);
	scratch->len = 0;
	part = start < end ? record_put_copy(scratch, &sample->header, end) : NULL;
	if (part)
		part->period = end - start;
	return part;
}
