// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/kernel_symbols.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include <nsstatedump/abi.h>

#include "base/hash.h"
#include "base/proc_file.h"

#define SYMBOLS_PER_STEP 4096
#define MAX_ATTEMPTS 5
#define BPF_GRANULE 64 /* no two programs share one */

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
		job_miss(result, err->code == EACCES ? NSD_MISS_DENIED : NSD_MISS_FAILED,
			 err->message);
	else
		job_give(result, table.data, table.len);
	error_free(err);
}

static void read_table(struct kernel_symbols *kernel);

static void table_read(struct job *job, struct job_result *result)
{
	struct kernel_symbols *kernel = container_of(job, struct kernel_symbols, job);

	kernel->reading = false;
	/* Its helper was killed, say, or found no memory. */
	if (result->miss == NSD_MISS_FAILED && ++kernel->attempts < MAX_ATTEMPTS)
		return read_table(kernel);
	kernel->attempts = 0;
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
	table_for_each(slot, &kernel->seen)
		look_up(kernel, slot->key);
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
	kernel->job = (struct job){ .work = make_table,
				    .done = table_read,
				    .path = "/proc/kallsyms",
				    .lane = JOB_URGENT,
				    .patient = true };
	pool_submit(&kernel->context->pool, &kernel->job);
}

static void do_without_source(struct kernel_symbols *kernel)
{
	live_close(&kernel->session);
	kernel->source = NULL;
}

/* Whoever hides /proc/kallsyms, with a mount say, means to hide the names. */
static bool can_ask(struct kernel_symbols *kernel)
{
	struct error *err = NULL;

	if (kernel->session || !kernel->source)
		return kernel->session;
	if (kernel->source->find_symbol && !kernel->context->save_all && kallsyms_shows_addresses())
		err = kernel->source->open(&kernel->session);
	if (err || !kernel->session)
		do_without_source(kernel);
	error_free(err);
	return kernel->session;
}

/* Whether a module has come or gone since the last call. */
static bool modules_changed(struct kernel_symbols *kernel, u64 version)
{
	bool changed = kernel->modules_version && version != kernel->modules_version;

	if (changed)
		kernel->since = kernel->modules_checked;
	kernel->modules_version = version;
	kernel->modules_checked = kernel->context->now;
	return changed;
}

/* Saves the function at @address, if any, and sets *@outdated if earlier answers may be. */
static bool ask_once(struct kernel_symbols *kernel, u64 address, struct nsd_symbol *symbol,
		     bool *outdated)
{
	struct nsd_kernel_symbol rec = { 0 };
	bool is_bpf;

	if (!kernel->source->find_symbol(kernel->session, address, symbol))
		return false;
	*outdated |= modules_changed(kernel, symbol->module_changes + 1);
	is_bpf = !strcmp(symbol->module, "bpf");
	/* The stream knows which program was there when, and the source only which is there now. */
	if (!symbol->length || (is_bpf && table_get(&kernel->loaded, address / BPF_GRANULE)))
		return true;
	rec.start = symbol->start;
	rec.length = symbol->length;
	rec.since = *symbol->module && !is_bpf ? kernel->since : 0;
	recording_add_kernel_symbol(kernel->context->recording, rec, symbol->name, symbol->module);
	return true;
}

/* As look_up(), of the source. */
static bool ask(struct kernel_symbols *kernel, u64 address, bool *outdated)
{
	struct nsd_symbol symbol;

	return ask_once(kernel, address, &symbol, outdated) &&
	       ((symbol.length && symbol.start < address) ||
		ask_once(kernel, address - 1, &symbol, outdated));
}

/* False if the source does not answer. After a change of modules, asks about all that was seen. */
static bool name_by_source(struct kernel_symbols *kernel, u64 address)
{
	bool outdated = false, answers = can_ask(kernel) && ask(kernel, address, &outdated);

	for (int pass = 0; outdated && pass < MAX_ATTEMPTS; pass++) {
		outdated = false;
		table_for_each(slot, &kernel->seen)
			answers = answers && ask(kernel, slot->key, &outdated);
	}
	if (!answers)
		do_without_source(kernel);
	return answers;
}

void kernel_symbols_add_loaded(struct kernel_symbols *kernel, const struct nsd_kernel_symbol *rec)
{
	for (u64 at = rec->start / BPF_GRANULE;
	     kernel->source && at * BPF_GRANULE < rec->start + rec->length; at++)
		if (!check_memory(kernel->context, table_put(&kernel->loaded, at, 1)))
			return;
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
		else if (!name_by_source(kernel, chain[i]))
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

/* A module that comes or goes sends a uevent, and their count is far cheaper to read. */
static u64 read_modules_version(struct kernel_symbols *kernel)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };
	u64 uevents = 0;

	if (!proc_read(AT_FDCWD, "/sys/kernel/uevent_seqnum", &text))
		uevents = strtoull(text.data, NULL, 10);
	if (!uevents || uevents != kernel->uevents)
		kernel->modules_hash = hash_modules() | 1;
	kernel->uevents = uevents;
	return kernel->modules_hash;
}

void kernel_symbols_poll(struct kernel_symbols *kernel)
{
	/* Any answer tells whether modules have changed. */
	if (kernel->reading || kernel->failed || name_by_source(kernel, 0))
		return;
	/* What was seen stays, to be looked up again: some of it may be in the new module. */
	if (modules_changed(kernel, read_modules_version(kernel)))
		drop_table(kernel);
	if (kernel->context->save_all || kernel->seen.len)
		read_table(kernel);
}

void kernel_symbols_deinit(struct kernel_symbols *kernel)
{
	drop_table(kernel);
	live_close(&kernel->session);
	table_deinit(&kernel->loaded);
	table_deinit(&kernel->seen);
}
