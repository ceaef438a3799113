// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/find_kernel.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "capture/record.h"
#include "symbols/finder_internal.h"
#include "symbols/kallsyms.h"

#define PERF_KERNEL_NAME "[kernel.kallsyms]"
#define LIVE_KALLSYMS "/proc/kallsyms"
#define MAX_OVERLAPS 256
#define MAX_NOTES_SIZE 65536
#define CURE "name a copy of that boot's /proc/kallsyms with --kallsyms"

/* perf calls a module "[snd_pcm]" or ".../snd-pcm.ko.xz". */
static struct error *add_module(struct kernel_finder *kernel, const struct nsd_map *map)
{
	const char *path = record_text(map, map->path), *base = strrchr(path, '/');
	char name[64];
	u32 number;

	base = base ? base + 1 : path + (*path == '[');
	snprintf(name, sizeof(name), "%.*s", (int)strcspn(base, ".]"), base);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	number = intern_add_str(&kernel->text, name);
	if (number == INTERN_NONE || !ranges_add(&kernel->modules, map->start, map->length, number))
		return error_oom();
	return NULL;
}

static struct error *add_symbol(struct kernel_finder *kernel, const struct nsd_kernel_symbol *rec)
{
	const char *name = record_text(rec, rec->name), *module = record_text(rec, rec->module);
	struct kernel_function function = {
		.name = intern_keep(&kernel->text, name, strlen(name)),
		.module = intern_keep(&kernel->text, module, strlen(module)),
		.since = rec->since,
		.until = TIME_MAX,
	};
	u64 parts[] = { rec->start, rec->length, rec->since, (uintptr_t)function.name };
	u64 key = hash_bytes(parts, sizeof(parts), 0);

	if (table_get(&kernel->known, key))
		return NULL;
	kernel->sorted = false;
	kernel->has_own |= !*module && !rec->since;
	if (!function.name || !function.module || !table_put(&kernel->known, key, 1) ||
	    !vec_push(&kernel->recorded, function) ||
	    !ranges_add(&kernel->ranges, rec->start, rec->name.size > 1 ? rec->length : 0,
			kernel->recorded.len - 1))
		return error_oom();
	return NULL;
}

static void end_boot(struct kernel_finder *kernel, u64 time)
{
	vec_for_each(function, &kernel->recorded)
		function->until = min(function->until, time);
	table_deinit(&kernel->known);
	kernel->boot_time = time;
}

struct error *kernel_finder_apply(struct kernel_finder *kernel, const struct nsd_header *rec)
{
	const struct nsd_map *map = record_as(rec, nsd_map);
	const char *anchor;

	if (rec->id == NSD_RESUME) {
		if (record_as(rec, nsd_resume)->boot_time > kernel->boot_time)
			end_boot(kernel, record_as(rec, nsd_resume)->boot_time);
		return NULL;
	}
	if (rec->id == NSD_KERNEL_SYMBOL)
		return add_symbol(kernel, record_as(rec, nsd_kernel_symbol));
	anchor = text_skip_prefix(record_text(map, map->path), PERF_KERNEL_NAME);
	if (!anchor)
		return add_module(kernel, map);
	snprintf(kernel->anchor, sizeof(kernel->anchor), "%s", anchor);
	kernel->anchor_address = map->file_offset;
	build_id_set(&kernel->build_id, record_bytes(map, map->build_id), map->build_id.size);
	return NULL;
}

static bool is_running_build(const struct build_id *wanted)
{
	CLEANUP(buf_deinit) struct buf notes = { 0 };
	struct build_id id = { 0 };
	Elf32_Nhdr note;

	error_free(file_read_at(AT_FDCWD, "/sys/kernel/notes", MAX_NOTES_SIZE, &notes));
	for (u64 at = 0; at + sizeof(note) <= notes.len;) {
		const char *name = notes.data + at + sizeof(note);

		memcpy(&note, notes.data + at, sizeof(note));
		at += sizeof(note) + ALIGN_UP((u64)note.n_namesz, 4) +
		      ALIGN_UP((u64)note.n_descsz, 4);
		if (at <= notes.len && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
		    !memcmp(name, "GNU", 4))
			build_id_set(&id, name + 4, note.n_descsz);
	}
	return build_id_matches(&id, wanted);
}

/* The same build lies elsewhere after each boot, so both sides must know where one symbol is. */
static bool try_list(struct kernel_finder *kernel, const char *path, bool same_boot)
{
	struct error *err = kallsyms_read(path, kernel->anchor, &kernel->listed);
	const struct kallsyms_table *table = (const void *)kernel->listed.data;
	bool anchored = !err && table->anchor && kernel->anchor_address;

	if (err || !table->count || (!same_boot && !anchored)) {
		error_free(err);
		buf_deinit(&kernel->listed);
		return false;
	}
	kernel->shift = anchored ? table->anchor - kernel->anchor_address : 0;
	kernel->origin = path;
	return true;
}

struct error *kernel_finder_finish(struct kernel_finder *kernel, struct finder *finder,
				   const struct model *model)
{
	const char *given = finder->options->kallsyms;
	bool same_boot = finder_same_boot(finder, model);
	CLEANUP(buf_deinit) struct buf cached = { 0 };

	ranges_sort(&kernel->modules);
	if (given && !try_list(kernel, given, true))
		return error_new(
			EINVAL,
			"--kallsyms %s: no function with an address can be read from it; "
			"copy /proc/kallsyms as root while kernel.kptr_restrict is below 2",
			given);
	kernel->unverified = given;
	/* A recording has every symbol that its samples touched. */
	if (given || (model->info.source != NSD_SOURCE_PERF_DATA && !kernel->anchor_address))
		return NULL;
	if (kernel->build_id.size) {
		id_search_add_cache(&cached, finder->options);
		buf_add_str(&cached, PERF_KERNEL_NAME "/");
		text_add_hex(&cached, kernel->build_id.bytes, kernel->build_id.size);
	}
	if ((same_boot || is_running_build(&kernel->build_id)) &&
	    try_list(kernel, LIVE_KALLSYMS, same_boot))
		return NULL;
	if (cached.len)
		try_list(kernel, finder_text(finder, "%s/kallsyms", buf_str(&cached)), false);
	return NULL;
}

static struct miss explain_miss(const struct kernel_finder *kernel)
{
	if (kernel->has_own || (kernel->listed.len && !kernel->shift))
		return (struct miss){
			.kind = MISS_NO_KERNEL_SYMBOLS,
			.reason = "the kernel's list does not cover this code: it was unloaded, "
				  "generated, or freed after the boot",
			.cure = "keep modules and BPF programs loaded until the recording ends, "
				"and set the sysctl net.core.bpf_jit_kallsyms to 1",
		};
	return (struct miss){
		.kind = MISS_NO_KERNEL_SYMBOLS,
		.reason = "the input has no symbols for this kernel code",
		.cure = CURE
		"; it has addresses if root reads it while kernel.kptr_restrict is below 2",
	};
}

/* The function that was at @address all the time from @from to @to, or NULL. */
static const struct kernel_function *find_recorded(struct kernel_finder *kernel, u64 address,
						   u64 from, u64 to)
{
	const struct kernel_function *best = NULL;
	const struct range *found[MAX_OVERLAPS];
	size_t count;

	if (!kernel->sorted)
		ranges_sort(&kernel->ranges);
	kernel->sorted = true;
	count = ranges_find(&kernel->ranges, address, found, MAX_OVERLAPS);
	for (size_t i = 0; i < count; i++) {
		const struct kernel_function *function = &kernel->recorded.at[found[i]->value];

		if (function->since <= from && to < function->until &&
		    (!best || function->since > best->since))
			best = function;
	}
	for (size_t i = 0; i < count && best; i++) {
		const struct kernel_function *function = &kernel->recorded.at[found[i]->value];

		if (function->since > from && function->since <= to && function->name != best->name)
			best = NULL;
	}
	return count < MAX_OVERLAPS ? best : NULL;
}

struct kernel_name kernel_finder_find(struct kernel_finder *kernel, u64 address, u64 from, u64 to)
{
	const struct kernel_function *recorded = find_recorded(kernel, address, from, to);
	struct kernel_name name = { .module = "",
				    .origin = "capture",
				    .miss = explain_miss(kernel) };
	const struct kallsyms_entry *entry = NULL;
	char *listed = kernel->listed.data;
	const struct range *module;

	if (recorded) {
		name.function = recorded->name;
		name.identity = recorded;
		name.module = recorded->module;
		return name;
	}
	if (ranges_find(&kernel->modules, address, &module, 1))
		name.module = intern_get(&kernel->text, (u32)module->value);
	name.origin = kernel->origin ?: "";
	/* Modules and BPF programs come and go, and do not move with the kernel. */
	if (listed && (!name.module[0] || !kernel->shift))
		entry = kallsyms_find((void *)listed, address + kernel->shift);
	if (entry && kernel->unverified && !kernel->shift && !name.module[0])
		name.module = listed + entry->module;
	if (entry && !strcmp(listed + entry->module, name.module))
		name.function = listed + entry->name;
	name.identity = name.function;
	name.unverified = kernel->unverified;
	return name;
}

void kernel_finder_deinit(struct kernel_finder *kernel)
{
	vec_deinit(&kernel->recorded);
	table_deinit(&kernel->known);
	ranges_deinit(&kernel->ranges);
	intern_deinit(&kernel->text);
	buf_deinit(&kernel->listed);
	ranges_deinit(&kernel->modules);
}
