/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Between excerpt.c and the two files that hold back what only samples need. */
#ifndef NSDUMP_RECORD_EXCERPT_SPACES_H
#define NSDUMP_RECORD_EXCERPT_SPACES_H

#include "record/excerpt.h"

/* A copy that is stamped now, and lasts until the next. NULL without memory. */
void *excerpt_copy(struct excerpt *excerpt, const struct nsd_header *rec);

/* Puts what must come before @rec. False if @rec itself is dealt with. */
bool spaces_take(struct excerpt *excerpt, const struct nsd_header *rec);
/* A new stream has been told nothing. */
void spaces_begin(struct excerpt *excerpt);
/* Forgets the processes that the model has forgotten, and that had no record since `pruned`. */
void spaces_prune(struct excerpt *excerpt);
void spaces_deinit(struct excerpt *excerpt);

/* Like spaces_take(), for the frames of languages' runtimes. */
bool frames_take(struct excerpt *excerpt, const struct nsd_header *rec);
void frames_deinit(struct excerpt *excerpt);

#endif
