/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef NSDUMP_LIVE_MODULE_FOLLOW_H
#define NSDUMP_LIVE_MODULE_FOLLOW_H

#include "capture/source.h"

/*
 * A whole stream from the module: a statedump, and lifecycle events until it is stopped. Every
 * loss of events is followed by another statedump, at the latest before the stream ends. @beats
 * is the opposite of live_options' `caller_beats`.
 */
struct error *follow_open(u32 buffer_size, bool beats, struct source **ret);

#endif
