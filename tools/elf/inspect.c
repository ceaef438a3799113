// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/inspect.h"

#include <string.h>

#include "elf/bounds.h"
#include "elf/source_lines.h"
#include "elf/symbol_table.h"
#include "elf/unwind_builder.h"

#define FOLDED_SHOWN 3

struct loaded_file {
	struct buf image;
	struct elf_file file;
	struct symbol_table symbols;
	struct function_bounds bounds;
	struct lines *lines;
	Dwarf *dwarf;
	bool has_symbols;
	bool tried_dwarf;
};

/* Lives in the child only. */
static VEC(struct loaded_file) files;

static void drop(struct loaded_file *loaded)
{
	lines_destroy(loaded->lines);
	dwarf_end(loaded->dwarf);
	ranges_deinit(&loaded->bounds.ranges);
	symbol_table_deinit(&loaded->symbols);
	elf_file_close(&loaded->file);
	buf_deinit(&loaded->image);
	*loaded = (struct loaded_file){ 0 };
}

static void load(struct loaded_file *loaded, struct buf *image, struct buf *reply)
{
	struct elf_file *file = &loaded->file;

	drop(loaded);
	loaded->image = *image;
	*image = (struct buf){ 0 };
	if (elf_file_open(file,
			  (struct slice){ .at = loaded->image.data, .len = loaded->image.len })) {
		drop(loaded);
		return;
	}
	segments_list(file, reply);
}

static Dwarf *dwarf_of(struct loaded_file *loaded)
{
	if (!loaded->tried_dwarf)
		loaded->dwarf = dwarf_begin_elf(loaded->file.elf, DWARF_C_READ, NULL);
	loaded->tried_dwarf = true;
	return loaded->dwarf;
}

static void add_frame(struct buf *reply, const struct source_frame *frame)
{
	demangle(reply, frame->symbol);
	buf_add_char(reply, '\0');
	buf_add(reply, frame->symbol, strlen(frame->symbol) + 1);
	if (frame->file && frame->file[0] != '/' && frame->directory && frame->directory[0] == '/')
		buf_printf(reply, "%s/", frame->directory);
	buf_printf(reply, "%s%c%u%c", frame->file ?: "", '\0', frame->line, '\0');
}

/* Any one name, and any source line, might be those of a function that never ran. */
static void add_folded_frame(struct buf *reply, const char **symbols, size_t count)
{
	for (int mangled = 0; mangled < 2; mangled++) {
		for (size_t i = 0; i < count; i++) {
			buf_add_str(reply, i ? " or " : "");
			(mangled ? buf_add_str : demangle)(reply, i < FOLDED_SHOWN ? symbols[i] :
										     "others");
		}
		buf_add_char(reply, '\0');
	}
	buf_printf(reply, "%c0%c", '\0', '\0');
}

static void name(struct loaded_file *loaded, u64 address, bool with_lines, struct buf *reply)
{
	struct source_frame frames[MAX_INLINE_DEPTH];
	const char *symbols[FOLDED_SHOWN + 1];
	size_t nr_symbols =
		symbol_table_find(&loaded->symbols, address, symbols, ARRAY_SIZE(symbols));
	size_t count;

	if (nr_symbols > 1) {
		add_folded_frame(reply, symbols, nr_symbols);
		return buf_add_char(reply, '\0');
	}
	count = with_lines ? lines_find(loaded->lines, address, frames) : 0;
	if (!count)
		frames[count++] = (struct source_frame){ 0 };
	if (nr_symbols)
		frames[0].symbol = symbols[0];
	while (frames[0].symbol && frames[0].symbol[0] && count--)
		if (frames[count].symbol[0])
			add_frame(reply, &frames[count]);
	buf_add_char(reply, '\0');
}

static void name_all(struct loaded_file *loaded, const struct sandbox_request *request,
		     struct buf *reply)
{
	const u64 *addresses = (const void *)request->payload.data;
	bool with_lines = request->op == INSPECT_NAME;

	if (!loaded->has_symbols && !(symbol_table_init(&loaded->symbols, &loaded->file) &&
				      bounds_read(&loaded->bounds, &loaded->file)))
		reply->failed = true;
	loaded->has_symbols = true;
	if (with_lines && !loaded->lines && !(loaded->lines = lines_create(dwarf_of(loaded))))
		reply->failed = true;
	for (size_t i = 0; i < request->payload.len / sizeof(u64) && !reply->failed; i++) {
		struct code_facts facts =
			bounds_find(&loaded->bounds, &loaded->symbols, addresses[i]);

		if (request->op == INSPECT_CODE)
			buf_add(reply, &facts, sizeof(facts));
		else
			name(loaded, addresses[i], with_lines, reply);
	}
}

void inspect_serve(struct sandbox_request *request, struct buf *reply)
{
	struct loaded_file *loaded;

	while (files.len <= request->argument) {
		if (!vec_push(&files, (struct loaded_file){ 0 })) {
			reply->failed = true;
			return;
		}
	}
	loaded = &files.at[request->argument];
	if (request->op == INSPECT_LOAD)
		load(loaded, &request->payload, reply);
	else if (request->op == INSPECT_DROP || !loaded->file.elf)
		drop(loaded);
	else if (request->op == INSPECT_TABLE)
		unwind_build(&loaded->file, &(struct elf_file){ 0 }, reply, NULL);
	else
		name_all(loaded, request, reply);
}
