// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/span.h"

#include <ctype.h>

#include "base/slice.h"
#include "base/times.h"

#define MINUTE (60 * NSEC_PER_SEC)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define YEAR (365 * DAY + 6 * HOUR)

/* M is a month and m a minute. In other names case does not matter. 0 if it is no unit. */
static u64 unit_of(const char *name, size_t len)
{
	static const struct {
		const char *names;
		u64 ns;
	} units[] = {
		{ " ns nsec ", 1 },
		{ " us usec ", NSEC_PER_USEC },
		{ " ms msec ", NSEC_PER_MSEC },
		{ " s sec secs second seconds ", NSEC_PER_SEC },
		{ " m min mins minute minutes ", MINUTE },
		{ " h hr hrs hour hours ", HOUR },
		{ " d day days ", DAY },
		{ " w week weeks ", 7 * DAY },
		{ " month months ", YEAR / 12 },
		{ " y year years ", YEAR },
	};
	char word[16];

	if (len == 1 && *name == 'M')
		return YEAR / 12;
	if (snprintf(word, sizeof(word), " %.*s ", (int)len, name) >= (int)sizeof(word))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (strcasestr(units[i].names, word))
			return units[i].ns;
	return 0;
}

bool span_parse(const char *text, u64 *ns)
{
	text += strspn(text, " ");
	*ns = 0;
	for (bool first = true; first || *text; first = false) {
		size_t digits = strspn(text, "0123456789."), letters = 0;
		const char *name = text + digits + strspn(text + digits, " ");
		char number[48];
		u64 unit, part;

		while (isalpha((u8)name[letters]))
			letters++;
		/* 1h30 is not taken: people mean minutes by it, and systemd seconds. */
		unit = letters ? unit_of(name, letters) : first && !*name ? NSEC_PER_SEC : 0;
		snprintf(number, sizeof(number), "%.*s", (int)digits, text);
		if (!unit || digits >= sizeof(number) ||
		    !times_parse_decimal(number, unit, &part, NULL) || part > INT64_MAX - *ns)
			return false;
		*ns += part;
		text = name + letters + strspn(name + letters, " ");
	}
	return true;
}

void span_add(struct buf *buf, u64 ns)
{
	u64 ms = ns % MINUTE / NSEC_PER_MSEC;

	if (ns >= DAY)
		buf_printf(buf, "%llud", ns / DAY);
	if (ns % DAY >= HOUR)
		buf_printf(buf, "%lluh", ns % DAY / HOUR);
	if (ns % HOUR >= MINUTE)
		buf_printf(buf, "%llum", ns % HOUR / MINUTE);
	if (ms % 1000)
		buf_printf(buf, "%llu.%03llus", ms / 1000, ms % 1000);
	else if (ms || ns < MINUTE)
		buf_printf(buf, "%llus", ms / 1000);
}
