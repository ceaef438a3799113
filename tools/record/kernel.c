// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/kernel.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "base/hash.h"
#include "base/proc_file.h"

#define SYMBOLS_PER_BREATH 4096

static void save(struct kernel *kernel, struct kallsyms_entry *entry)
{
	struct sink *sink = &kernel->store->sink;
	const char *name = (const char *)kernel->table + entry->name;
	const char *module = (const char *)kernel->table + entry->module;
	struct nsd_kernel_symbol rec = { .start = entry->start, .length = entry->length };
	u64 hash = hash_bytes(name, strlen(name), entry->length) | 1;

	entry->saved = true;
	if (table_get(&kernel->saved, entry->start) == hash)
		return;
	/* Only a module's addresses can have meant something else before. */
	rec.since = *module ? kernel->since : 0;
	sink_begin(sink, NSD_KERNEL_SYMBOL);
	rec.name = sink_text(sink, name);
	rec.module = sink_text(sink, module);
	sink_end(sink, &rec);
	if (!table_put(&kernel->saved, entry->start, hash))
		sink_fail(sink, error_oom());
}

/* A return address can lie just past the end of its function. */
static void look_up(struct kernel *kernel, u64 address)
{
	for (u64 back = 0; back < 2; back++) {
		struct kallsyms_entry *entry = kallsyms_find(kernel->table, address - back);

		if (entry && !entry->saved)
			save(kernel, entry);
	}
}

static void catch_up(struct kernel *kernel)
{
	struct store *store = kernel->store;

	for (size_t i = 0; i < kernel->seen.cap; i++)
		if (kernel->seen.slots[i].value)
			look_up(kernel, kernel->seen.slots[i].key);
	for (u64 i = 0; store->everything && i < kernel->table->count; i++) {
		if (i % SYMBOLS_PER_BREATH == 0 && !store->breathe(store))
			return sink_note(
				&store->sink,
				"the recording ended before all kernel functions were saved");
		save(kernel, &kernel->table->entries[i]);
	}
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
	struct kernel *kernel = container_of(job, struct kernel, job);
	void *table = MAP_FAILED;

	kernel->reading = false;
	if (!result->miss) {
		table = mmap(NULL, result->size, PROT_READ | PROT_WRITE, MAP_SHARED, result->fd, 0);
		if (table == MAP_FAILED)
			job_miss_errno(result);
	}
	kernel->failed = result->miss;
	if (result->miss) {
		sink_note(&kernel->store->sink, "kernel functions are not named: %s",
			  *result->detail ? result->detail :
					    "the recording ended before /proc/kallsyms was read");
		return;
	}
	kernel->table = table;
	kernel->table_size = result->size;
	catch_up(kernel);
	/* A module may have come meanwhile, and there may be no later poll. */
	kernel_poll(kernel);
}

static void drop_table(struct kernel *kernel)
{
	if (kernel->table)
		munmap(kernel->table, kernel->table_size);
	kernel->table = NULL;
}

static void read_table(struct kernel *kernel)
{
	if (kernel->table || kernel->reading || kernel->failed)
		return;
	kernel->reading = true;
	kernel->job = (struct job){
		.work = make_table, .done = table_read, .path = "/proc/kallsyms", .lane = JOB_URGENT
	};
	pool_submit(&kernel->store->pool, &kernel->job);
}

void kernel_add_sample(struct kernel *kernel, const struct nsd_sample *sample)
{
	const u64 *chain = record_bytes(sample, sample->chain);

	for (unsigned int i = 0; i < sample->nr_kernel && !kernel->failed; i++) {
		if (table_get(&kernel->seen, chain[i]))
			continue;
		if (!table_put(&kernel->seen, chain[i], 1))
			return sink_fail(&kernel->store->sink, error_oom());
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

void kernel_poll(struct kernel *kernel)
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
	kernel->modules_checked = kernel->store->sink.now;
	if (kernel->store->everything || kernel->seen.len)
		read_table(kernel);
}

void kernel_deinit(struct kernel *kernel)
{
	drop_table(kernel);
	table_deinit(&kernel->seen);
	table_deinit(&kernel->saved);
}
