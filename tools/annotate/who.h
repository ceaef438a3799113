/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who a row's id stood for, at the time that the row gives. */
#ifndef NSDUMP_ANNOTATE_WHO_H
#define NSDUMP_ANNOTATE_WHO_H

#include "annotate/question.h"

struct answer {
	enum row_status status;
	s32 tid; /* of `state`, at level 0 */
	const struct task_state *state; /* if one task was found */
	const struct pidns *to; /* if it has an id there */
	u64 time; /* the row's latest, on the capture's clock; TIME_MAX if it has none */
	struct interval holds; /* any time within this gets the same answer; may be all zeros */
};

/* A time that @reading leaves open is a bad one. */
void who_is(const struct feed *feed, const struct question *question, struct reading reading,
	    struct answer *answer);

#endif
