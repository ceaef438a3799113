// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/binary.h"

#include <string.h>

#define TIMEOUT_MS 60000
#define ADDRESSES_PER_CALL 1024

struct error *binaries_add(struct binaries *binaries, struct slice image, struct buf *owned,
			   struct binary **ret)
{
	struct binary *binary = calloc(1, sizeof(*binary));

	if (!binary || !vec_push(&binaries->list, binary)) {
		free(binary);
		return error_oom();
	}
	binaries->sandbox.handler = inspect_serve;
	binaries->sandbox.timeout_ms = TIMEOUT_MS;
	binary->number = (u32)binaries->list.len - 1;
	binary->image = image;
	if (owned) {
		binary->owned = *owned;
		*owned = (struct buf){ 0 };
	}
	*ret = binary;
	return NULL;
}

void binaries_deinit(struct binaries *binaries)
{
	sandbox_stop(&binaries->sandbox);
	vec_for_each(binary, &binaries->list) {
		buf_deinit(&(*binary)->owned);
		buf_deinit(&(*binary)->segments);
		buf_deinit(&(*binary)->block);
		free(*binary);
	}
	vec_deinit(&binaries->list);
	buf_deinit(&binaries->reply);
}

static bool is_loaded(const struct binaries *binaries, const struct binary *binary)
{
	return binary->loaded_in == binaries->sandbox.generation + 1;
}

static const char *describe(enum sandbox_outcome outcome)
{
	return outcome == SANDBOX_TIMED_OUT ? "parsing its symbols took too long" :
					      "its symbols are damaged";
}

struct error *binary_load(struct binaries *binaries, struct binary *binary)
{
	struct sandbox_call call = { .op = INSPECT_LOAD,
				     .argument = binary->number,
				     .payload = binary->image };
	enum sandbox_outcome outcome;
	struct error *err;

	if (binary->fault || is_loaded(binaries, binary))
		return NULL;
	err = sandbox_call(&binaries->sandbox, &call, &binary->segments, &outcome);
	if (outcome || !binary->segments.len)
		binary->fault = describe(outcome);
	binary->loaded_in = binaries->sandbox.generation + 1;
	return err;
}

static struct error *ask(struct binaries *binaries, struct binary *binary, u32 op,
			 const u64 *addresses, size_t count, enum sandbox_outcome *outcome)
{
	struct sandbox_call call = { .op = op,
				     .argument = binary->number,
				     .payload = { .at = (const char *)addresses,
						  .len = count * sizeof(*addresses) } };
	struct error *err = binary_load(binaries, binary);

	*outcome = SANDBOX_DIED;
	if (err || binary->fault)
		return err;
	return sandbox_call(&binaries->sandbox, &call, &binaries->reply, outcome);
}

struct error *binary_unload(struct binaries *binaries, struct binary *binary)
{
	enum sandbox_outcome outcome;
	struct error *err = NULL;

	if (is_loaded(binaries, binary))
		err = ask(binaries, binary, INSPECT_DROP, NULL, 0, &outcome);
	binary->loaded_in = 0;
	return err;
}

bool binary_address(const struct binary *binary, const struct placement *placement, u64 address,
		    u64 *own)
{
	struct slice list = { .at = binary->segments.data, .len = binary->segments.len };

	return segments_address(list, placement, address, own);
}

struct error *binary_describe(struct binaries *binaries, struct binary *binary,
			      const u64 *addresses, size_t count, struct code_facts *facts)
{
	enum sandbox_outcome outcome;
	struct error *err = ask(binaries, binary, INSPECT_CODE, addresses, count, &outcome);

	if (!err && !outcome && binaries->reply.len == count * sizeof(*facts))
		memcpy(facts, binaries->reply.data, binaries->reply.len);
	return err;
}

/* The next text of a reply that ends with a NUL; "" past its end. */
static const char *take_text(const char **at, const char *end)
{
	const char *text = *at < end ? *at : "";

	if (*at < end)
		*at += strlen(text) + 1;
	return text;
}

static struct error *read_names(struct buf *reply, size_t first, size_t count,
				frame_name_visitor add, void *context)
{
	const char *at = buf_str(reply), *end = at + reply->len;
	struct error *err = reply->failed ? error_oom() : NULL;

	for (size_t i = 0; i < count && !err;) {
		struct frame_name name = { .function = take_text(&at, end) };

		if (!name.function[0]) {
			i++;
			continue;
		}
		name.symbol = take_text(&at, end);
		name.source = take_text(&at, end);
		name.line = (u32)strtoul(take_text(&at, end), NULL, 10);
		name.inlined = at < end && *at;
		err = add(context, first + i, &name);
	}
	return err;
}

struct error *binary_name(struct binaries *binaries, struct binary *binary, const u64 *addresses,
			  size_t count, frame_name_visitor add, void *context)
{
	struct error *err = NULL;

	for (size_t done = 0; done < count && !err && !binary->fault;) {
		u32 op = binary->lines_failed ? INSPECT_NAME_WITHOUT_LINES : INSPECT_NAME;
		size_t batch = min(count - done, (size_t)ADDRESSES_PER_CALL);
		enum sandbox_outcome outcome;

		err = ask(binaries, binary, op, addresses + done, batch, &outcome);
		if (err)
			break;
		if (!outcome) {
			err = read_names(&binaries->reply, done, batch, add, context);
			done += batch;
		} else if (binary->lines_failed) {
			binary->fault = describe(outcome);
		} else {
			/* Bad DWARF should not cost the names. */
			binary->lines_failed = true;
		}
	}
	return err;
}

struct error *binary_make_table(struct binaries *binaries, struct binary *binary)
{
	enum sandbox_outcome outcome;
	struct error *err;

	if (binary->tried_table)
		return NULL;
	binary->tried_table = true;
	err = ask(binaries, binary, INSPECT_TABLE, NULL, 0, &outcome);
	if (err || outcome)
		return err;
	binary->block = binaries->reply;
	binaries->reply = (struct buf){ 0 };
	unwind_table_open(&binary->table,
			  (struct slice){ .at = binary->block.data, .len = binary->block.len });
	return NULL;
}
