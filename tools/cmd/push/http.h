/* SPDX-License-Identifier: GPL-2.0-or-later */
/* POST to one URL through libcurl, over a connection that is kept. Redirects are not followed. */
#ifndef NSDUMP_CMD_PUSH_HTTP_H
#define NSDUMP_CMD_PUSH_HTTP_H

#include "cmd/push/credentials.h"

struct http_options {
	const char *url;
	const char *path; /* is added to the URL's, unless that ends with it */
	const char *const *headers; /* ends with NULL */
	const char *ca_file; /* or NULL */
	u64 timeout;
	struct credentials *credentials;
};

struct http_reply {
	long status; /* 0 if none came */
	const char *failure; /* why not */
	bool is_too_long; /* the body was given up */
	bool is_protobuf, is_page; /* by its content type */
	struct slice body;
	u64 retry_after; /* in nanoseconds, or 0 */
};

struct http;

/* A wrong URL gives EINVAL. No message has a part of it but its scheme, host and port. */
struct error *http_create(const struct http_options *options, struct http **ret);
void http_destroy(struct http *http);

/* Scheme, host and port: for messages. */
const char *http_name(const struct http *http);
/* With the path too, and no query. */
const char *http_endpoint(const struct http *http);

/*
 * It fails only for what trying again cannot cure, such as a certificate that is not trusted, and
 * with EINTR soon after a stop was asked for. @reply is valid until the next call.
 */
struct error *http_post(struct http *http, const struct buf *body, struct http_reply *reply);

#endif
