/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options that choose what a recorder samples. */
#ifndef NSDUMP_CMD_COMMON_RECORD_EVENTS_H
#define NSDUMP_CMD_COMMON_RECORD_EVENTS_H

#include "base/intern.h"
#include "record/options.h"

/* Starts as all zeros. */
struct event_choice {
	struct string_list lists; /* of -e, each with commas */
	const char *count; /* of -c, or NULL */
	bool off_cpu;
	bool has_frequency; /* -F was given */
	struct intern names; /* private */
};

/*
 * Sets the events of @options, which has its frequency and must not outlast @choice. It ends the
 * program on wrong usage. @wait_period is as in struct record_options.
 */
struct error *event_choice_apply(struct event_choice *choice, u64 wait_period,
				 struct record_options *options);
void event_choice_deinit(struct event_choice *choice);

#endif
