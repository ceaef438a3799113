// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/json.h"

#include <string.h>

#include "base/text.h"

struct buf *json_value(struct json *json, const char *key)
{
	size_t len = key ? strlen(key) : 0;
	char *at = buf_reserve(json->buf, len + strlen(", \"\": "));

	if (!at)
		return json->buf;
	if (json->has_value)
		*at++ = ',';
	if (json->newline || (json->has_value && !json->compact))
		*at++ = json->newline ? '\n' : ' ';
	if (key) {
		*at++ = '"';
		at = mempcpy(mempcpy(at, key, len), "\": ", 3);
		at -= json->compact;
	}
	json->buf->len = (size_t)(at - json->buf->data);
	json->newline = false;
	json->has_value = true;
	return json->buf;
}

void json_open(struct json *json, const char *key, char bracket)
{
	buf_add_char(json_value(json, key), bracket);
	json->has_value = false;
}

void json_close(struct json *json, char bracket)
{
	if (json->newline)
		buf_add_char(json->buf, '\n');
	buf_add_char(json->buf, bracket);
	json->newline = false;
	json->has_value = true;
}

void json_finish(struct json *json)
{
	json_close(json, '}');
	buf_add_char(json->buf, '\n');
}

void json_u64(struct json *json, const char *key, u64 value)
{
	buf_add_u64(json_value(json, key), value);
}

void json_s64(struct json *json, const char *key, s64 value)
{
	buf_add_s64(json_value(json, key), value);
}

void json_bool(struct json *json, const char *key, bool value)
{
	buf_add_str(json_value(json, key), value ? "true" : "false");
}

void json_text(struct json *json, const char *key, const char *text)
{
	(text ? text_add_json : buf_add_str)(json_value(json, key), text ?: "null");
}
