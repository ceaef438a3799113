/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef NSDUMP_LIVE_STREAM_H
#define NSDUMP_LIVE_STREAM_H

#include "live/live.h"

/*
 * A whole stream with a statedump. With `follow` it goes on until it is stopped: with lifecycle
 * events and another statedump after every loss of them, or, if @from has none, with another
 * statedump now and then and one at the end. @note follows the start record, unless it is empty.
 */
struct error *live_stream_open(const struct live_source *from, const struct live_options *options,
			       const char *note, struct source **ret);

#endif
