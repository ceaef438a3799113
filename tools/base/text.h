/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Users' text (task names, paths, symbols) is arbitrary bytes. These keep it text. */
#ifndef NSDUMP_BASE_TEXT_H
#define NSDUMP_BASE_TEXT_H

#include "base/buf.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd" /* U+FFFD */

/* The length of the valid UTF-8 character at @text, which has @size > 0 bytes, or 0. */
size_t text_char_len(const char *text, size_t size);

/* Valid UTF-8: every other byte becomes U+FFFD. */
void text_add_utf8(struct buf *buf, const char *text);

/* A JSON string with its quotes, repaired likewise. Safe inside an HTML script element too. */
void text_add_json(struct buf *buf, const char *text);

/*
 * For a terminal or a line of a table: control characters, marks that reorder text and invalid
 * bytes become \xNN.
 */
void text_add_printable(struct buf *buf, const char *text);

/* The same inside double quotes, with \" and \\, so that it can be read back. */
void text_add_quoted(struct buf *buf, const char *text);

void text_add_hex(struct buf *buf, const void *data, size_t size);

/* The whole of @text as a decimal number up to @limit: no sign, no spaces. */
bool text_parse_u64(const char *text, u64 limit, u64 *value);

/* What follows @prefix in @text, or NULL. */
const char *text_skip_prefix(const char *text, const char *prefix);

#endif
