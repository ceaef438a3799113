/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives each distinct run of bytes a number, counting from 0. All zeros is an empty set. */
#ifndef NSDUMP_BASE_INTERN_H
#define NSDUMP_BASE_INTERN_H

#include "base/table.h"
#include "base/vec.h"

#define INTERN_NONE UINT32_MAX

struct intern_entry;

struct intern {
	VEC(struct intern_entry *) entries; /* entries.len is the count */
	struct table by_hash;
};

/* The number of these bytes, new or old; INTERN_NONE when memory runs out. */
u32 intern_add(struct intern *set, const void *data, size_t size);
u32 intern_add_str(struct intern *set, const char *str);
/* The same without adding; INTERN_NONE when they are absent. */
u32 intern_find(const struct intern *set, const void *data, size_t size);

/* The set's copy: 8-byte aligned, followed by a NUL, and in place until intern_deinit(). */
const void *intern_get(const struct intern *set, u32 number);
/* The same for bytes that are added if they are new; NULL when memory runs out. */
const void *intern_keep(struct intern *set, const void *data, size_t size);
size_t intern_size(const struct intern *set, u32 number);

void intern_deinit(struct intern *set);

#endif
