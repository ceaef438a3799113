/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the user means by a moment (--at, --since, --until), on a stream's clock. */
#ifndef NSDUMP_MODEL_SCOPE_TIME_H
#define NSDUMP_MODEL_SCOPE_TIME_H

#include "base/typed_time.h"
#include "model/model.h"

/* Both ends belong to it. */
struct window {
	u64 since;
	u64 until;
};

/* TIME_SECONDS for NULL, and for what is no time. */
enum time_form scope_time_form(const char *text);

/*
 * Any form of base/typed_time.h. Needs the start record, and takes the model's last record for the
 * stream's end. "now" is one moment for the whole process.
 */
struct error *scope_parse_time(const struct model *model, const char *text, u64 *time);
/* Two times that fit each other. Either text may be NULL, which gives 0 or TIME_ANY. */
struct error *scope_parse_window(const struct model *model, const char *since, const char *until,
				 struct window *window);

/* @time in the form in which @like was typed; in seconds if that is NULL. */
void scope_add_time(struct buf *buf, const struct model *model, const char *like, u64 time);
/* What to type instead of @text, which missed the stream; or "". */
const char *scope_time_advice(const char *text);

#endif
