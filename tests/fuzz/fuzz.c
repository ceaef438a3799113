// SPDX-License-Identifier: GPL-2.0-or-later
#include "fuzz/fuzz.h"

#include <sys/mman.h>

#include "base/output.h"
#include "capture/format.h"
#include "capture/reader.h"
#include "model/census.h"
#include "model/forest.h"

#define SEPARATOR "\n--\n"

void fuzz_fail(const char *what)
{
	fprintf(stderr, "does not hold: %s\n", what);
	abort();
}

struct input *fuzz_input(struct slice bytes)
{
	int fd = memfd_create("input", MFD_CLOEXEC);
	struct input *in = NULL;

	fuzz_require(fd >= 0 && !write_all(fd, "input", bytes.at, bytes.len));
	fuzz_require(!lseek(fd, 0, SEEK_SET) && !input_from_fd(fd, "input", &in));
	return in;
}

void fuzz_add_capture(struct buf *out, u32 flags, struct slice payload, size_t size)
{
	struct capture_preamble preamble = { CAPTURE_MAGIC, CAPTURE_BYTE_ORDER, CAPTURE_VERSION };
	struct chunk_header header = { CHUNK_MARKER, .flags = flags,
				       .stored_size = (u32)payload.len,
				       .checksum = hash_bytes(payload.at, payload.len, 0),
				       .size = (u32)size };

	header.header_checksum = chunk_header_checksum(&header);
	buf_add(out, &preamble, sizeof(preamble));
	buf_add(out, &header, sizeof(header));
	buf_add(out, payload.at, payload.len);
}

struct input *fuzz_capture_input(struct slice bytes)
{
	CLEANUP(buf_deinit) struct buf capture = { 0 };

	if (slice_starts(bytes, CAPTURE_MAGIC))
		return fuzz_input(bytes);
	fuzz_add_capture(&capture, 0, bytes, bytes.len);
	return fuzz_input((struct slice){ capture.data, capture.len });
}

struct slice fuzz_split(struct slice *rest)
{
	const char *found = slice_find(*rest, SEPARATOR);
	struct slice first = found ? slice_between(rest->at, found) : *rest;

	*rest = slice_from(*rest, found ? first.len + strlen(SEPARATOR) : first.len);
	return first;
}

static void visit(const struct model *model, const struct task *task, u64 time, struct buf *label)
{
	const struct task *found[2];

	model_parent(model, task, time);
	model_container(model, task_state_at(task, time));
	for (const struct pidns *ns = task->ns; ns; ns = ns->parent) {
		model_lookup(model, ns, task_ids_in(task, ns)->vtid, 0, time, found, 2);
		task_vppid(task, ns->level, time);
		label->len = 0;
		pidns_add_label(label, model, ns);
	}
}

static void walk(const struct model *model, const struct scope *scope, u64 time)
{
	CLEANUP(forest_deinit) struct forest forest = { 0 };
	CLEANUP(buf_deinit) struct buf label = { 0 };
	struct thread_list threads = { 0 };
	size_t depth = 0, visited = 0;

	free(census_take(model, scope, time));
	fuzz_require(!forest_build(&forest, model, scope, time, true));
	for (u32 node = 0; (node = forest_step(&forest, node, &depth)); visited++) {
		const struct task *leader = forest.nodes.at[node].leader;

		visit(model, leader, time, &label);
		fuzz_require(forest_list_threads(&forest, leader, &threads));
		vec_for_each(thread, &threads)
			visit(model, *thread, time, &label);
	}
	fuzz_require(visited + 1 == forest.nodes.len);
	vec_deinit(&threads);
}

static void walk_views(const struct model *model, u64 time)
{
	static const char *const names[] = { "host", "id:2", "task:2", "4026532201", "web" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct scope scope;
		struct error *err = scope_resolve(model, names[i], time, &scope);

		if (!err)
			walk(model, &scope, time);
		error_free(err);
	}
}

void fuzz_drain(struct source *source)
{
	CLEANUP(buf_deinit) struct buf scratch = { 0 };
	const struct nsd_header *rec;
	struct model *model = NULL;
	struct error *err;
	u64 middle;

	fuzz_require(!model_create(&model));
	while (!(err = source_read(source, &rec)) && rec) {
		fuzz_require(!record_check(&rec, rec->size, &scratch));
		fuzz_require(!model_apply(model, rec));
	}
	error_free(err);
	source_destroy(source);

	middle = model->info.first_time / 2 + model->info.last_time / 2;
	walk_views(model, TIME_ANY);
	walk_views(model, middle);
	model_prune(model, middle);
	walk_views(model, TIME_ANY);
	model_destroy(model);
}
