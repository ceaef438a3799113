/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What exports say about a task, under the same names in every format. See docs/exporting.md. */
#ifndef NSDUMP_EXPORT_FACTS_H
#define NSDUMP_EXPORT_FACTS_H

#include "profile/profile.h"

/* @text is users' text, or NULL for a @number. */
typedef void (*fact_visitor)(void *context, const char *key, const char *text, s64 number);

/* Visits its namespace, container and ids, leaving out what is not known. False without memory. */
bool facts_visit(const struct profile *profile, const struct task_state *state, fact_visitor visit,
		 void *context);

/* "host/outer/inner". */
void facts_add_path(struct buf *buf, const struct profile *profile, const struct task_state *state);

/* Its name, or a word in brackets if it has none. */
const char *facts_name(const struct profile *profile, const struct task_state *state);

/* Calls @visit with a sentence for each thing that the profile lacks. */
void facts_visit_gaps(const struct profile *profile, fact_visitor visit, void *context);

#endif
