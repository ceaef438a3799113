// SPDX-License-Identifier: GPL-2.0-or-later
/* Forgetting the programs that no longer run, so that a recorder can be left on. */
#include "record/files/file_entry.h"

void files_keep(struct mapped_files *files, u64 key)
{
	struct mapped_file *file = files_find(files, key);

	for (struct mapped_file *it = file; it; it = table_get_ptr(&files->by_key, it->twin))
		it->generation = files->generation;
	/* A mapping may still have the key of what turned out to be this file. */
	if (file && file->key != key)
		check_memory(files->context, table_put(&files->kept_aliases, key, file->key));
}

/* A held file is begun ahead of its mapping's turn in the stream. */
static bool may_go(const struct mapped_file *file)
{
	return file->generation != file->files->generation && !file->hold &&
	       file->mapped_at < file->files->context->now && file->state != FILE_FINDING &&
	       file->state != FILE_COPYING && file->key != file->files->vdso_key;
}

static bool free_if_unused(void *in_use, struct table_slot *slot)
{
	if (table_get(in_use, slot->value))
		return false;
	free(slot->pointer);
	return true;
}

static void free_unused_tables(struct mapped_files *files)
{
	CLEANUP(table_deinit) struct table in_use = { 0 };

	table_for_each(slot, &files->by_key) {
		const struct mapped_file *file = slot->pointer;

		if (!table_put(&in_use, (uintptr_t)file->table, 1))
			return;
	}
	table_remove_if(&files->tables, free_if_unused, &in_use);
}

static bool forget_if_unused(void *context, struct table_slot *slot)
{
	struct mapped_files *files = context;
	struct mapped_file *file = slot->pointer;

	if (!may_go(file))
		return false;
	/* Or the module would not hold it for us again. */
	hold_release(files->context->hold, file->module_id, true);
	files->forgotten_misses += mapped_file_is_lacking(file);
	mapped_file_forget(file);
	return true;
}

void files_sweep(struct mapped_files *files)
{
	table_for_each(slot, &files->by_key) {
		const struct mapped_file *file = slot->pointer;

		if (file->twin && !may_go(file))
			files_keep(files, file->twin);
	}
	table_remove_if(&files->by_key, forget_if_unused, files);
	free_unused_tables(files);
	table_deinit(&files->listed);
	table_deinit(&files->aliases);
	files->aliases = files->kept_aliases;
	files->kept_aliases = (struct table){ 0 };
	files->generation++;
	files->growth = 0;
}
