/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns a row's fields into a question for the model, and has it answered. */
#ifndef NSDUMP_ANNOTATE_ASKER_H
#define NSDUMP_ANNOTATE_ASKER_H

#include "annotate/format.h"
#include "annotate/who.h"
#include "base/intern.h"

struct recent_answer;

/* Starts as all zeros, and needs asker_deinit() on failure too. */
struct asker {
	const struct feed *feed;
	struct places from, to;
	struct intern names; /* of namespaces that rows have named */
	VEC(struct places) named; /* by the number of the name */
	struct reading reading;
	bool has_checked_reading;
	bool has_chosen_zone;
	struct buf doubt; /* what the user should be told about this row; the caller empties it */
	struct date_cache dates;
	struct question question;
	struct places *asked; /* question.from */
	struct recent_answer *recent; /* by id; NULL if more than id and time can matter */
};

/* Fails if --from, --to or --at is malformed or, in a capture that has ended, matches nothing. */
struct error *asker_init(struct asker *asker, const struct feed *feed);
void asker_deinit(struct asker *asker);

/* Takes the question from @row, which is not needed after that. *@status is ROW_OK if it has one. */
struct error *asker_take(struct asker *asker, const struct format *format, const struct row *row,
			 enum row_status *status);

/* Answers the question from the model as it is now. */
struct error *asker_ask(struct asker *asker, struct answer *answer);

#endif
