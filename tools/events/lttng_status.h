/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The numbers in LTTng's lttng_statedump_process_state. */
#ifndef NSDUMP_EVENTS_LTTNG_STATUS_H
#define NSDUMP_EVENTS_LTTNG_STATUS_H

#define LTTNG_MODE_UNKNOWN 5

enum lttng_status {
	LTTNG_UNNAMED = 0,
	LTTNG_WAIT_FORK = 1,
	LTTNG_WAIT_CPU = 2,
	LTTNG_EXIT = 3,
	LTTNG_ZOMBIE = 4,
	LTTNG_WAIT = 5,
	LTTNG_RUN = 6,
	LTTNG_DEAD = 7,
};

#endif
