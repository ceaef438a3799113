/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The record lists of <nsstatedump/records.h> as a table, for code that handles any record. */
#ifndef NSDUMP_CAPTURE_SCHEMA_H
#define NSDUMP_CAPTURE_SCHEMA_H

#include <nsstatedump/records.h>

#include "base/util.h"

enum field_type {
	FIELD_U8,
	FIELD_U16,
	FIELD_U32,
	FIELD_U64,
	FIELD_X64,
	FIELD_S32,
	FIELD_S64,
	FIELD_COMM,
	/* From here on they are spans. */
	FIELD_TEXT,
	FIELD_BYTES,
	FIELD_WORDS,
	FIELD_LEVELS,
	FIELD_TASK,
};

struct field {
	const char *name;
	enum field_type type;
	u16 offset;
};

struct schema {
	const char *name; /* the struct's, without nsd_ */
	const struct field *fields;
	u16 nr_fields;
	u16 fixed_size;
	u16 id;
};

#define SCHEMA_ID_LIMIT 96

/* NULL for an id that this release does not know. */
const struct schema *schema_of(unsigned int id);

extern const struct schema schema_level;

size_t field_size(const struct field *field);

/* A span of the struct at @base. */
static inline const struct nsd_span *field_span(const struct field *field, const void *base)
{
	return (const void *)((const char *)base + field->offset);
}

/* A numeric field of the struct at @base, sign-extended. */
u64 field_number(const struct field *field, const void *base);

#endif
