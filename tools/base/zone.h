/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Time zones as people name them. A named one is not for threads: it changes TZ meanwhile. */
#ifndef NSDUMP_BASE_ZONE_H
#define NSDUMP_BASE_ZONE_H

#include <time.h>

#include "base/util.h"

/* All zeros is the local one. */
struct zone {
	char name[64]; /* of the zone database, or empty */
	bool fixed;
	int offset; /* if fixed: seconds east of Greenwich */
};

/* Z, UTC, GMT, +02:00, an abbreviation of the local zone (CEST), or a name (Europe/Berlin). */
bool zone_parse(const char *text, struct zone *zone);

/* What the zone's clocks show at @seconds since the epoch. tm_zone is NULL unless it is local. */
struct tm zone_clock(const struct zone *zone, time_t seconds);

/* How many times its clocks show @wanted: 0, 1 or 2. *@seconds gets the last of them. */
int zone_find(const struct zone *zone, const struct tm *wanted, time_t *seconds);

#endif
