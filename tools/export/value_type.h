/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the stores of profiles call the weights of an event. */
#ifndef NSDUMP_EXPORT_VALUE_TYPE_H
#define NSDUMP_EXPORT_VALUE_TYPE_H

#include "profile/profile.h"

struct value_type {
	char name[64]; /* "cpu", "off_cpu", "wall", or the event's; only letters, digits and _ */
	const char *unit; /* "nanoseconds" or "count" */
	bool is_cpu;
	/*
	 * If not 0, the event is no clock, and a unit of it is taken for so many nanoseconds: all
	 * samples together stand for the time that their frequency says.
	 */
	double scale;
};

struct value_type value_type_of(const struct profile *profile);

static inline u64 value_of_weight(const struct value_type *type, u64 weight)
{
	double time = (double)weight * type->scale + 0.5;

	return type->scale > 0 ? (u64)min(time, 0x1p62) : weight;
}

#endif
