// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/kernel_symbols.h"

#include <fcntl.h>
#include <string.h>

#include "base/hash.h"
#include "base/proc_file.h"

#define SYMBOLS_PER_STEP 4096

static void save(struct kernel_symbols *kernel, struct kallsyms_entry *entry)
{
	const char *name = (const char *)kernel->table + entry->name;
	const char *module = (const char *)kernel->table + entry->module;
	/* Only a module's addresses can have meant something else before. */
	struct nsd_kernel_symbol rec = { .start = entry->start,
					 .length = entry->length,
					 .since = *module ? kernel->since : 0 };

	recording_add_kernel_symbol(kernel->context->recording, rec, name, module);
}

/* A return address can lie just past the end of its function. */
static void look_up(struct kernel_symbols *kernel, u64 address)
{
	for (u64 back = 0; back < 2; back++) {
		struct kallsyms_entry *entry = kallsyms_find(kernel->table, address - back);

		if (entry)
			save(kernel, entry);
	}
}

static u64 count_unwritten(const struct kernel_symbols *kernel)
{
	return kernel->context->save_all && kernel->table ? kernel->table->count - kernel->written :
							    0;
}

bool kernel_symbols_write(struct kernel_symbols *kernel)
{
	for (u64 left = min(count_unwritten(kernel), (u64)SYMBOLS_PER_STEP); left; left--)
		save(kernel, &kernel->table->entries[kernel->written++]);
	return count_unwritten(kernel);
}

void kernel_symbols_end(struct kernel_symbols *kernel)
{
	if (count_unwritten(kernel))
		recording_note(kernel->context->recording,
			       "the recording ended before all kernel functions were saved");
}

/* In a helper: the file is slow to read. */
static void make_table(const struct job_args *args, const char *path, struct job_result *result)
{
	CLEANUP(buf_deinit) struct buf table = { 0 };
	struct error *err = kallsyms_read(path, NULL, &table);

	if (err)
		job_miss(result, NSD_MISS_FAILED, err->message);
	else
		job_give(result, table.data, table.len);
	error_free(err);
}

static void table_read(struct job *job, struct job_result *result)
{
	struct kernel_symbols *kernel = container_of(job, struct kernel_symbols, job);

	kernel->reading = false;
	kernel->failed = result->miss;
	if (result->miss) {
		recording_note(kernel->context->recording, "kernel functions are not named: %s",
			       *result->detail ?
				       result->detail :
				       "the recording ended before /proc/kallsyms was read");
		return;
	}
	kernel->blob = blob_get(result->blob);
	kernel->table = (void *)result->data;
	kernel->written = 0;
	for (size_t i = 0; i < kernel->seen.cap; i++)
		if (kernel->seen.slots[i].value)
			look_up(kernel, kernel->seen.slots[i].key);
	/* A module may have come meanwhile, and there may be no later poll. */
	kernel_symbols_poll(kernel);
}

static void drop_table(struct kernel_symbols *kernel)
{
	blob_put(kernel->blob);
	kernel->blob = NULL;
	kernel->table = NULL;
}

static void read_table(struct kernel_symbols *kernel)
{
	if (kernel->table || kernel->reading || kernel->failed)
		return;
	kernel->reading = true;
	kernel->job = (struct job){
		.work = make_table, .done = table_read, .path = "/proc/kallsyms", .lane = JOB_URGENT
	};
	pool_submit(&kernel->context->pool, &kernel->job);
}

void kernel_symbols_add_sample(struct kernel_symbols *kernel, const struct nsd_sample *sample)
{
	const u64 *chain = record_bytes(sample, sample->chain);

	for (unsigned int i = 0; i < sample->nr_kernel && !kernel->failed; i++) {
		if (table_get(&kernel->seen, chain[i]))
			continue;
		if (!table_put(&kernel->seen, chain[i], 1))
			return recording_fail(kernel->context->recording, error_oom());
		if (kernel->table)
			look_up(kernel, chain[i]);
		else
			read_table(kernel);
	}
}

/* Of each module's name, size and address. Its use count changes all the time. */
static u64 hash_modules(void)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };
	char *rest, *line;
	u64 hash = 1;

	if (proc_read(AT_FDCWD, "/proc/modules", &text))
		return hash;
	for (rest = text.data; (line = strsep(&rest, "\n"));) {
		const char *address = strstr(line, " 0x");

		if (address)
			hash = hash_bytes(line, strcspn(line, " "),
					  hash ^ strtoull(address, NULL, 16));
	}
	return hash;
}

void kernel_symbols_poll(struct kernel_symbols *kernel)
{
	u64 hash;

	if (kernel->reading || kernel->failed)
		return;
	hash = hash_modules();
	/* What was seen stays, to be looked up again: some of it may be in the new module. */
	if (kernel->table && hash != kernel->modules_hash) {
		kernel->since = kernel->modules_checked;
		drop_table(kernel);
	}
	kernel->modules_hash = hash;
	kernel->modules_checked = kernel->context->now;
	if (kernel->context->save_all || kernel->seen.len)
		read_table(kernel);
}

void kernel_symbols_deinit(struct kernel_symbols *kernel)
{
	drop_table(kernel);
	table_deinit(&kernel->seen);
}
