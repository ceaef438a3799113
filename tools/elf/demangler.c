// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/demangler.h"

#include <string.h>

#include "elf/symbol_table.h"

#define TIMEOUT_MS 60000

static void serve(struct sandbox_request *request, struct buf *reply)
{
	const char *at = request->payload.data, *end = at + request->payload.len;

	for (; at < end; at += strlen(at) + 1) {
		demangle(reply, at);
		buf_add_char(reply, '\0');
	}
}

struct error *demangle_all(const struct buf *symbols, struct buf *names)
{
	struct sandbox sandbox = { .handler = serve, .timeout_ms = TIMEOUT_MS };
	struct sandbox_call call = { .payload = { .at = symbols->data, .len = symbols->len } };
	enum sandbox_outcome outcome;
	struct error *err =
		symbols->failed ? error_oom() : sandbox_call(&sandbox, &call, names, &outcome);

	sandbox_stop(&sandbox);
	return err;
}
