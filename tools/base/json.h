/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Writes JSON as a stream: the buffer may be drained between any two calls. A @key is the
 * program's own text and is not escaped. It is NULL inside an array and at the top.
 */
#ifndef NSDUMP_BASE_JSON_H
#define NSDUMP_BASE_JSON_H

#include "base/buf.h"

/* Set `buf` and, if wanted, `compact`, and zero the rest. */
struct json {
	struct buf *buf;
	bool compact; /* no space after "," and ":" */
	bool newline;
	bool has_value; /* the open object or array is not empty */
};

/* Starts the next value or closing bracket on a new line. */
static inline struct json *json_line(struct json *json)
{
	json->newline = true;
	return json;
}

/* Writes what precedes a value. The caller adds the value to the buffer that is returned. */
struct buf *json_value(struct json *json, const char *key);

/* @bracket is '{' or '[' to open, and '}' or ']' to close. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);
/* Closes the top object, and ends its line. */
void json_finish(struct json *json);

void json_u64(struct json *json, const char *key, u64 value);
void json_s64(struct json *json, const char *key, s64 value);
void json_bool(struct json *json, const char *key, bool value);
/* @text is any bytes, or NULL for null. */
void json_text(struct json *json, const char *key, const char *text);

#endif
