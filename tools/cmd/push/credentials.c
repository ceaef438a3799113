// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/push/credentials.h"

#include <ctype.h>
#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <resolv.h>
#include <sys/stat.h>

#include "base/input.h"

#define LARGEST_FILE (64 << 10)
#define LONGEST_MESSAGE 400
/* To hide a shorter one, such as a tenant called "a", would only garble the message. */
#define SHORTEST_SECRET 3

void credentials_deinit(struct credentials *credentials)
{
	buf_deinit(&credentials->auth_file.text);
	buf_deinit(&credentials->headers_file.text);
	intern_deinit(&credentials->headers);
	intern_deinit(&credentials->secrets);
}

bool credentials_add_secret(struct credentials *credentials, struct slice secret)
{
	return secret.len < SHORTEST_SECRET ||
	       intern_add(&credentials->secrets, secret.at, secret.len) != INTERN_NONE;
}

/* The length of the longest secret that @text starts with, or 0. */
static size_t find_secret(const struct credentials *credentials, struct slice text)
{
	size_t longest = 0;

	for (u32 i = 0; i < credentials->secrets.entries.len; i++)
		if (slice_starts(text, intern_get(&credentials->secrets, i)))
			longest = max(longest, intern_size(&credentials->secrets, i));
	return longest;
}

void credentials_add_redacted(const struct credentials *credentials, struct buf *out,
			      struct slice message)
{
	message = slice_trim(message);
	for (size_t shown = 0; message.len && shown < LONGEST_MESSAGE; shown++) {
		size_t secret = find_secret(credentials, message);

		if (secret)
			buf_add_str(out, "[hidden]");
		else if (*message.at && !is_blank_char(*message.at))
			buf_add_char(out, *message.at);
		else
			buf_add_char(out, ' ');
		message = slice_from(message, secret ?: 1);
	}
	buf_add_str(out, message.len ? "..." : "");
}

/* Takes the text before the first @separator off *@rest, and the separator too. */
static struct slice take_until(struct slice *rest, char separator)
{
	const char *at = rest->len ? memchr(rest->at, separator, rest->len) : NULL;
	struct slice taken = at ? slice_between(rest->at, at) : *rest;

	*rest = slice_from(*rest, taken.len + !!at);
	return slice_trim(taken);
}

static bool is_one_line(struct slice text)
{
	for (size_t i = 0; i < text.len; i++)
		if ((u8)text.at[i] < ' ' && text.at[i] != '\t')
			return false;
	return text.len;
}

static bool is_header_name(struct slice name)
{
	for (size_t i = 0; i < name.len; i++)
		if (!isalnum((u8)name.at[i]) && name.at[i] != '-' && name.at[i] != '_')
			return false;
	return name.len;
}

/* @source is for messages. */
static struct error *add_header(struct credentials *credentials, const char *source,
				struct slice name, struct slice value)
{
	CLEANUP(buf_deinit) struct buf line = { 0 };
	struct slice token = value;

	if (!is_header_name(name) || !is_one_line(value))
		return error_new(EINVAL,
				 "%s: a header lacks its name or its value, or is malformed",
				 source);
	/* Such as the "Bearer" before it. */
	take_until(&token, ' ');
	buf_printf(&line, "%.*s: %.*s", (int)name.len, name.at, (int)value.len, value.at);
	if (line.failed || intern_add(&credentials->headers, line.data, line.len) == INTERN_NONE ||
	    !credentials_add_secret(credentials, value) ||
	    !credentials_add_secret(credentials, token))
		return error_oom();
	return NULL;
}

static void add_base64(struct buf *out, struct slice data)
{
	size_t size = (data.len + 2) / 3 * 4 + 1;
	AUTO_FREE char *text = malloc(size);

	if (text && b64_ntop((const u8 *)data.at, data.len, text, size) >= 0)
		buf_add_str(out, text);
	else
		out->failed = true;
}

/* A bearer token has no colon. */
static struct error *add_auth(struct credentials *credentials, const char *source,
			      struct slice text)
{
	CLEANUP(buf_deinit) struct buf value = { 0 };
	struct slice password = text = slice_trim(text);

	if (!is_one_line(text))
		return error_new(EINVAL, "%s: expected one line, with USER:PASSWORD or a token",
				 source);
	if (slice_find(text, ":")) {
		buf_add_str(&value, "Basic ");
		add_base64(&value, text);
	} else {
		buf_printf(&value, "Bearer %.*s", (int)text.len, text.at);
	}
	take_until(&password, ':');
	if (!credentials_add_secret(credentials, password) || value.failed)
		return error_oom();
	return add_header(credentials, source, slice_of("Authorization"),
			  slice_of(buf_str(&value)));
}

static struct error *add_lines(struct credentials *credentials, const char *source,
			       struct slice text)
{
	struct error *err = NULL;

	while (text.len && !err) {
		struct slice line = take_until(&text, '\n'), name;

		if (!line.len || *line.at == '#')
			continue;
		name = take_until(&line, ':');
		err = add_header(credentials, source, name, slice_trim(line));
	}
	return err;
}

static void add_percent_decoded(struct buf *out, struct slice text)
{
	int len = 0;
	/* To libcurl, a length of 0 means the whole string. */
	char *plain = curl_easy_unescape(NULL, text.len ? text.at : "", (int)text.len, &len);

	if (plain)
		buf_add(out, plain, (size_t)len);
	else
		out->failed = true;
	curl_free(plain);
}

/* NAME=VALUE,... as every OpenTelemetry exporter reads it. */
static struct error *add_pairs(struct credentials *credentials, struct slice text)
{
	CLEANUP(buf_deinit) struct buf value = { 0 };
	struct error *err = NULL;

	while (text.len && !err) {
		struct slice pair = take_until(&text, ','), name = take_until(&pair, '=');

		value.len = 0;
		add_percent_decoded(&value, slice_trim(pair));
		err = value.failed ? error_oom() :
				     add_header(credentials, OTLP_HEADERS_VARIABLE, name,
						(struct slice){ value.data, value.len });
	}
	return err;
}

/* Messages name the @option and not the path, which may be a secret that was given by mistake. */
static struct error *read_file(struct credential_file *file, const char *option, struct slice *text)
{
	struct error *err = NULL;
	struct stat status;

	if (!file->is_read || (!stat(file->path, &status) && S_ISREG(status.st_mode))) {
		int fd = open(file->path, O_RDONLY | O_CLOEXEC);
		struct input *in;

		if (fd < 0)
			return error_errno("%s: cannot read its file", option);
		buf_deinit(&file->text);
		err = input_from_fd(fd, option, &in) ?:
						       input_read_text(in, LARGEST_FILE, &file->text);
	}
	file->is_read = true;
	*text = (struct slice){ .at = file->text.data, .len = file->text.len };
	return err;
}

struct error *credentials_refresh(struct credentials *credentials)
{
	const char *auth = getenv(AUTH_VARIABLE), *pairs = getenv(OTLP_HEADERS_VARIABLE);
	struct error *err = NULL;
	struct slice text;

	intern_deinit(&credentials->headers);
	if (credentials->auth_file.path)
		err = read_file(&credentials->auth_file, "--auth", &text) ?:
			      add_auth(credentials, "--auth", text);
	else if (auth && *auth)
		err = add_auth(credentials, AUTH_VARIABLE, slice_of(auth));
	if (err)
		return err;
	if (credentials->headers_file.path)
		return read_file(&credentials->headers_file, "--headers", &text) ?:
			       add_lines(credentials, "--headers", text);
	return pairs && credentials->is_otlp ? add_pairs(credentials, slice_of(pairs)) : NULL;
}
