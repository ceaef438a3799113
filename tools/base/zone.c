// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/zone.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/slice.h"

#define DAY (24 * 3600)

/* +2, +02, +0200 or +02:00. */
static bool parse_offset(const char *text, int *offset)
{
	int sign = *text == '-' ? -1 : 1, hours = 0, minutes = 0;

	if ((*text != '+' && *text != '-') || !is_digit(text[1]))
		return false;
	text++;
	for (int i = 0; i < 2 && is_digit(*text); i++)
		hours = hours * 10 + *text++ - '0';
	if (*text) {
		text += *text == ':';
		if (!is_digit(text[0]) || !is_digit(text[1]) || text[2])
			return false;
		minutes = (text[0] - '0') * 10 + text[1] - '0';
	}
	*offset = sign * (hours * 3600 + minutes * 60);
	return hours < 24 && minutes < 60;
}

/* Those of summer and of winter, whatever the season. */
static bool parse_abbreviation(const char *text, int *offset)
{
	time_t now = time(NULL);

	for (time_t month = 0; month < 12; month++) {
		struct tm tm = zone_clock(&(struct zone){ 0 }, now - month * 30 * DAY);

		*offset = (int)tm.tm_gmtoff;
		if (tm.tm_zone && !strcasecmp(text, tm.tm_zone))
			return true;
	}
	return false;
}

/* The C library takes a name that it does not find for UTC, and says nothing. */
static bool is_in_database(const char *name)
{
	char path[PATH_MAX];
	struct stat st;

	snprintf(path, sizeof(path), "%s/%s", getenv("TZDIR") ?: "/usr/share/zoneinfo", name);
	return isupper((u8)*name) && strchr(name, '/') && !strchr(name, '.') && !stat(path, &st) &&
	       S_ISREG(st.st_mode);
}

bool zone_parse(const char *text, struct zone *zone)
{
	bool universal = !strncasecmp(text, "UTC", 3) || !strncasecmp(text, "GMT", 3);

	*zone = (struct zone){ .fixed = true };
	if (!strcasecmp(text, "Z") || (universal && !text[3]) ||
	    parse_offset(text + (universal ? 3 : 0), &zone->offset) ||
	    parse_abbreviation(text, &zone->offset))
		return true;
	*zone = (struct zone){ 0 };
	return snprintf(zone->name, sizeof(zone->name), "%s", text) < (int)sizeof(zone->name) &&
	       is_in_database(text);
}

static struct tm named_clock(const char *name, time_t seconds)
{
	const char *local = getenv("TZ");
	AUTO_FREE char *saved = local ? strdup(local) : NULL;
	struct tm tm = { 0 };

	setenv("TZ", name, 1);
	tzset();
	localtime_r(&seconds, &tm);
	if (saved)
		setenv("TZ", saved, 1);
	else
		unsetenv("TZ");
	tzset();
	tm.tm_zone = NULL;
	return tm;
}

struct tm zone_clock(const struct zone *zone, time_t seconds)
{
	struct tm tm = { 0 };

	if (*zone->name)
		return named_clock(zone->name, seconds);
	if (zone->fixed) {
		seconds += zone->offset;
		gmtime_r(&seconds, &tm);
		tm.tm_gmtoff = zone->offset;
		tm.tm_zone = NULL;
	} else {
		localtime_r(&seconds, &tm);
	}
	return tm;
}

/* The C library carries 31 February over into March: this notices. */
static bool same_moment(const struct tm *a, const struct tm *b)
{
	return a->tm_year == b->tm_year && a->tm_mon == b->tm_mon && a->tm_mday == b->tm_mday &&
	       a->tm_hour == b->tm_hour && a->tm_min == b->tm_min && a->tm_sec == b->tm_sec;
}

int zone_find(const struct zone *zone, const struct tm *wanted, time_t *seconds)
{
	struct tm tm = *wanted;
	time_t universal = timegm(&tm);
	int found = 0;

	if (zone->fixed) {
		*seconds = universal - zone->offset;
		return same_moment(&tm, wanted);
	}
	tzset();
	/* The offset is that of the day before, or that of the day after. */
	for (time_t side = -DAY; side <= DAY; side += 2 * DAY) {
		time_t candidate = universal - zone_clock(zone, universal + side).tm_gmtoff;

		tm = zone_clock(zone, candidate);
		if (same_moment(&tm, wanted) && (!found || candidate != *seconds)) {
			*seconds = candidate;
			found++;
		}
	}
	return found;
}
