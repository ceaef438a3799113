// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbol_table.h"

#include <string.h>

#include <libiberty/demangle.h>

#include "base/text.h"

#define MAX_ALIASES 64
#define FUNCTION_ALIGN 16
/* The demangler keeps about 100 bytes on the stack for each character, and by itself stops at 1,024. */
#define MAX_MANGLED 16384

static int compare_functions(const void *left, const void *right)
{
	const struct elf_function *a = left, *b = right;

	return compare(a->address, b->address)	 ?:
		       compare(b->size, a->size) ?:
						   compare(a->name, b->name);
}

static u64 section_end(const struct elf_file *file, u64 address)
{
	struct elf_section section;

	for (size_t i = 1; elf_file_section(file, i, &section); i++)
		if ((section.header.sh_flags & SHF_EXECINSTR) &&
		    address - section.header.sh_addr < section.header.sh_size)
			return section.header.sh_addr + section.header.sh_size;
	return address;
}

/*
 * Where a function without a size is taken to end. The byte before an aligned function is left out
 * as padding: a walk of frame pointers that strays takes pointers to functions for return addresses.
 */
static u64 guess_end(const struct elf_file *file, u64 start, const struct elf_function *next)
{
	u64 end = section_end(file, start);

	if (!next || next->address > end)
		return end;
	return next->address - (next->address % FUNCTION_ALIGN == 0 && next->address - start > 1);
}

bool symbol_table_init(struct symbol_table *table, const struct elf_file *file)
{
	const struct elf_function *list;
	size_t count, next = 0;
	u64 covered = 0;

	functions_add_table(&table->functions, file, SHT_SYMTAB);
	vec_sort(&table->functions.list, compare_functions);
	list = table->functions.list.at;
	count = table->functions.list.len;
	for (size_t i = 0; i < count; i++) {
		u64 start = list[i].address, end = start + list[i].size;

		table->has_libc |=
			!strcmp(table->functions.names.data + list[i].name, "__libc_start_main");
		while (next < count && list[next].address <= start)
			next++;
		covered = max(covered, end);
		/* A label inside a function that has a size is not a function. */
		if (end == start && start >= covered)
			end = guess_end(file, start, next < count ? &list[next] : NULL);
		if (!ranges_add(&table->ranges, start, end - start, i))
			return false;
	}
	ranges_sort(&table->ranges);
	return !table->functions.too_many;
}

/* Of several names for one function, the one that a programmer would have typed. */
static bool is_better(const char *names, const struct elf_function *a, const struct elf_function *b)
{
	const char *first = names + a->name, *second = names + b->name;
	int order = compare(GELF_ST_BIND(a->info) == STB_LOCAL, GELF_ST_BIND(b->info) == STB_LOCAL);

	order = order ?: compare(strspn(first, "_"), strspn(second, "_"));
	order = order ?: compare(GELF_ST_BIND(a->info), GELF_ST_BIND(b->info));
	order = order ?: compare(strlen(first), strlen(second));
	return (order ?: strcmp(first, second)) < 0;
}

/* As __libc_malloc is to malloc. */
static bool is_private_name_of(const char *name, const char *public)
{
	size_t len = strlen(name), tail = strlen(public += strspn(public, "_"));

	return name[0] == '_' && len > tail && name[len - tail - 1] == '_' &&
	       !strcmp(name + len - tail, public);
}

/*
 * Compilers and linkers fold functions with the same code into one, and leave no mark of it. So
 * only the form of two names at one address can tell that they are of one function in the source.
 */
static bool is_alias(const char *names, const struct elf_function *a, const struct elf_function *b)
{
	const char *first = names + a->name, *second = names + b->name;
	const char *suffix = text_skip_prefix(first, second) ?: text_skip_prefix(second, first);
	CLEANUP(buf_deinit) struct buf one = { 0 };
	CLEANUP(buf_deinit) struct buf other = { 0 };

	if (!a->size || !b->size || (suffix && (!*suffix || *suffix == '.')))
		return true;
	demangle(&one, first);
	demangle(&other, second);
	/* In C++, every inline function is weak. */
	if (strcmp(buf_str(&one), first) != 0 || strcmp(buf_str(&other), second) != 0)
		return !strcmp(buf_str(&one), buf_str(&other));
	return GELF_ST_BIND(a->info) == STB_WEAK || GELF_ST_BIND(b->info) == STB_WEAK ||
	       is_private_name_of(first, second) || is_private_name_of(second, first);
}

size_t symbol_table_find(const struct symbol_table *table, u64 address, const char **symbols,
			 size_t max)
{
	const struct elf_function *here[MAX_ALIASES];
	const struct range *found[MAX_ALIASES];
	size_t nr_found = ranges_find(&table->ranges, address, found, MAX_ALIASES);
	const char *names = table->functions.names.data;
	size_t count = 0, kept = 0;

	for (; count < nr_found && found[count]->start == found[0]->start; count++) {
		const struct elf_function *function =
			&table->functions.list.at[found[count]->value];
		size_t at = count;

		for (; at && is_better(names, function, here[at - 1]); at--)
			here[at] = here[at - 1];
		here[at] = function;
		/* The C library's aliases follow no rule: cfree is free, and memcpy is memmove. */
		if (table->has_libc && text_skip_prefix(names + function->name, "__"))
			max = 1;
	}
	for (size_t i = 0; i < count && kept < max; i++) {
		size_t other = 0;

		while (other < kept && !is_alias(names, here[other], here[i]))
			other++;
		if (other < kept)
			continue;
		here[kept] = here[i];
		symbols[kept++] = names + here[i]->name;
	}
	return kept;
}

void symbol_table_deinit(struct symbol_table *table)
{
	functions_deinit(&table->functions);
	ranges_deinit(&table->ranges);
}

void demangle(struct buf *buf, const char *symbol)
{
	size_t len = strcspn(symbol, "@");
	AUTO_FREE char *mangled = symbol[0] == '_' ? strndup(symbol, len) : NULL;
	AUTO_FREE char *name = NULL;

	/* Rust first: its older names are valid C++ ones too. */
	if (mangled)
		name = rust_demangle(mangled, DMGL_NO_OPTS) ?:
			       cplus_demangle_v3(mangled, len <= MAX_MANGLED ?
								  DMGL_NO_RECURSE_LIMIT :
								  DMGL_NO_OPTS);
	buf_add_str(buf, name ?: symbol);
	if (name)
		buf_add_str(buf, symbol + len);
}
