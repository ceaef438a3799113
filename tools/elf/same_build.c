// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/same_build.h"

#include <string.h>

#include "base/hash.h"
#include "base/table.h"
#include "elf/functions.h"

enum build_match {
	NAMED = 1,
	CONTRADICTED,
	CONFIRMED,
};

/* Returns how many sections hold code. */
static size_t find_text(const struct elf_file *file, GElf_Shdr *text)
{
	struct elf_section section;
	size_t count = 0;

	for (size_t i = 1; elf_file_section(file, i, &section); i++) {
		count += !!(section.header.sh_flags & SHF_EXECINSTR);
		if (!strcmp(section.name, ".text"))
			*text = section.header;
	}
	return count;
}

static bool text_differs(const struct elf_file *a, const struct elf_file *b)
{
	GElf_Shdr first = { 0 }, second = { 0 };

	/* The slim form of a file without sections has one for all its code. */
	return find_text(a, &first) == find_text(b, &second) &&
	       (first.sh_addr != second.sh_addr || first.sh_size != second.sh_size);
}

static void list_functions(struct functions *functions, const struct elf_file *file)
{
	functions_add_table(functions, file, SHT_SYMTAB);
	functions_add_table(functions, file, SHT_DYNSYM);
}

/* Of the address and the part of the name that every kind of table spells alike; 0 for none. */
static u64 key_of(const struct functions *functions, const struct elf_function *function)
{
	const char *name = functions->names.data + function->name;

	if (!function->size || strstr(name, "@plt"))
		return 0;
	return hash_bytes(name, strcspn(name, ".[:"), function->address);
}

/* Whether there is an address that both name, with no name in common. */
static bool names_differ(const struct functions *a, const struct functions *b)
{
	CLEANUP(table_deinit) struct table names = { 0 };
	CLEANUP(table_deinit) struct table verdicts = { 0 };
	bool ok = true;

	vec_for_each(function, &a->list) {
		u64 key = key_of(a, function);

		if (key)
			ok &= table_put(&names, key, 1) &&
			      table_put(&verdicts, function->address, NAMED);
	}
	vec_for_each(function, &b->list) {
		u64 key = key_of(b, function), verdict = table_get(&verdicts, function->address);

		if (key && verdict && verdict != CONFIRMED)
			ok &= table_put(&verdicts, function->address,
					table_get(&names, key) ? CONFIRMED : CONTRADICTED);
	}
	vec_for_each(function, &b->list)
		ok &= table_get(&verdicts, function->address) != CONTRADICTED;
	return !ok;
}

bool may_be_same_build(const struct elf_file *a, const struct elf_file *b)
{
	CLEANUP(functions_deinit) struct functions first = { 0 };
	CLEANUP(functions_deinit) struct functions second = { 0 };

	if (text_differs(a, b))
		return false;
	list_functions(&first, a);
	if (first.list.len)
		list_functions(&second, b);
	return !names_differ(&first, &second);
}
