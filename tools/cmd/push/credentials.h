/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What proves to a store who we are. No error of these functions has any of it in its message. */
#ifndef NSDUMP_CMD_PUSH_CREDENTIALS_H
#define NSDUMP_CMD_PUSH_CREDENTIALS_H

#include "base/buf.h"
#include "base/error.h"
#include "base/intern.h"
#include "base/slice.h"

#define AUTH_VARIABLE "NSDUMP_PUSH_AUTH"
#define OTLP_HEADERS_VARIABLE "OTEL_EXPORTER_OTLP_HEADERS"

struct credential_file {
	const char *path; /* or NULL */
	struct buf text; /* private */
	bool is_read; /* likewise */
};

/* Set the paths and `is_otlp`, and zero the rest. */
struct credentials {
	struct credential_file auth_file, headers_file;
	bool is_otlp;
	struct intern headers; /* each is "Name: value" */
	struct intern secrets; /* private */
};

/* Fills `headers`. Call it before each request: a regular file is read anew, as tokens are renewed. */
struct error *credentials_refresh(struct credentials *credentials);
void credentials_deinit(struct credentials *credentials);

/* Another text that is not to be shown. False without memory. */
bool credentials_add_secret(struct credentials *credentials, struct slice secret);
/* Appends the start of a store's @message as one line, without the secrets that it repeats. */
void credentials_add_redacted(const struct credentials *credentials, struct buf *out,
			      struct slice message);

#endif
