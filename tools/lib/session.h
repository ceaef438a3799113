/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inside of a libnsdump session, for the library's files and for nsdump translate. */
#ifndef NSDUMP_LIB_SESSION_H
#define NSDUMP_LIB_SESSION_H

#include <nsdump.h>

#include "capture/source.h"
#include "model/scope.h"

struct nsdump {
	struct source *source;
	struct model *model;
	struct error *error;
	VEC(char *) notes;
	u64 known_until;
	u64 history;
	u64 forgotten_before;
	bool history_set;
	bool following; /* the live system */
};

/* Opens the session on any source, and takes that over, also on failure. */
int session_open(struct nsdump *session, struct source *source);

struct error *session_add_note(struct nsdump *session, const char *text);

/* Keeps @err for nsdump_error(), and returns its negative code; 0 for NULL. */
int session_fail(struct nsdump *session, struct error *err);

static inline u64 session_time(uint64_t time)
{
	return time == NSDUMP_ANY_TIME ? TIME_ANY : time;
}

#endif
