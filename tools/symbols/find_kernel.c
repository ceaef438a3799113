// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/find_kernel.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "capture/record.h"
#include "symbols/finder_internal.h"

#define PERF_KERNEL_NAME "[kernel.kallsyms]"
#define LIVE_KALLSYMS "/proc/kallsyms"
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
	number = intern_add_str(&kernel->recorded.text, name);
	if (number == INTERN_NONE || !ranges_add(&kernel->modules, map->start, map->length, number))
		return error_oom();
	return NULL;
}

struct error *kernel_finder_apply(struct kernel_finder *kernel, const struct nsd_header *rec)
{
	const struct nsd_kernel_symbol *symbol = record_as(rec, nsd_kernel_symbol);
	const struct nsd_map *map = record_as(rec, nsd_map);
	const char *anchor;

	if (rec->id == NSD_KERNEL_SYMBOL)
		return kernel_table_add(
			&kernel->recorded, symbol->start,
			symbol->name.size > 1 ? symbol->length : 0,
			(struct kernel_function){ .name = record_text(rec, symbol->name),
						  .module = record_text(rec, symbol->module),
						  .since = symbol->since });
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
	struct error *err = kernel_table_read(&kernel->listed, path, kernel->anchor);
	bool anchored = kernel->listed.anchor && kernel->anchor_address;

	if (err || !kernel->listed.functions.len || (!same_boot && !anchored)) {
		error_free(err);
		kernel_table_deinit(&kernel->listed);
		return false;
	}
	kernel->shift = anchored ? kernel->listed.anchor - kernel->anchor_address : 0;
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
	if (kernel->recorded.functions.len || (kernel->listed.functions.len && !kernel->shift))
		return (struct miss){
			.kind = MISS_NO_KERNEL_SYMBOLS,
			.reason = "the kernel's list does not cover this code",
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

struct kernel_name kernel_finder_find(struct kernel_finder *kernel, u64 address, u64 from, u64 to)
{
	struct kernel_name name = { .module = "",
				    .origin = "capture",
				    .miss = explain_miss(kernel) };
	const struct range *module;

	name.function = kernel_table_find(&kernel->recorded, address, from, to);
	if (name.function) {
		name.module = name.function->module;
		return name;
	}
	if (ranges_find(&kernel->modules, address, &module, 1))
		name.module = intern_get(&kernel->recorded.text, (u32)module->value);
	name.origin = kernel->origin ?: "";
	/* Modules and BPF programs come and go, and do not move with the kernel. */
	if (!name.module[0] || !kernel->shift)
		name.function = kernel_table_find(&kernel->listed, address + kernel->shift, 0, 0);
	if (name.function && strcmp(name.function->module, name.module) != 0) {
		if (kernel->unverified && !kernel->shift && !name.module[0])
			name.module = name.function->module;
		else
			name.function = NULL;
	}
	name.unverified = kernel->unverified;
	return name;
}

void kernel_finder_deinit(struct kernel_finder *kernel)
{
	kernel_table_deinit(&kernel->recorded);
	kernel_table_deinit(&kernel->listed);
	ranges_deinit(&kernel->modules);
}
