/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the options that select to a scope, with what the user is told when they miss. */
#ifndef NSDUMP_CMD_COMMON_CHOOSE_H
#define NSDUMP_CMD_COMMON_CHOOSE_H

#include "cmd/common/load.h"

/* The steps of load(), in order. The first exits on wrong usage. */
struct error *choose_begin(const struct load_options *options, struct loaded *loaded);
/* At the stream's start record. */
struct error *choose_window(const struct load_options *options, struct loaded *loaded);
/* When the stream has been read. */
struct error *choose_finish(const struct load_options *options, struct loaded *loaded);
/* The window in a journal, from the @outline of all of it. Fails if it lies outside that. */
struct error *choose_in_outline(const struct load_options *options, const struct model *outline,
				struct window *window);

#endif
