// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/schema.h"

/* A field's macro cannot be told its struct, so each table gets a scope that names it. */
#define DESCRIBE_FIELD(type, name) { #name, FIELD_##type, offsetof(described, name) },
#define DEFINE_SCHEMA(id, NAME, name, FIELDS)                                                \
	case id: {                                                                           \
		typedef struct nsd_##name described;                                         \
		static const struct field fields[] = { FIELDS(DESCRIBE_FIELD){ NULL } };     \
		static const struct schema schema = { #name, fields, ARRAY_SIZE(fields) - 1, \
						      sizeof(described), id };               \
		_Static_assert((id) < SCHEMA_ID_LIMIT, "raise SCHEMA_ID_LIMIT");             \
		return &schema;                                                              \
	}

const struct schema *schema_of(unsigned int id)
{
	switch (id) {
		NSD_RECORDS(DEFINE_SCHEMA)
	default:
		return NULL;
	}
}

#define DESCRIBE_LEVEL_FIELD(type, name) { #name, FIELD_##type, offsetof(struct nsd_level, name) },

static const struct field level_fields[] = { NSD_LEVEL_FIELDS(DESCRIBE_LEVEL_FIELD) };

const struct schema schema_level = { .name = "level",
				     .fields = level_fields,
				     .nr_fields = ARRAY_SIZE(level_fields),
				     .fixed_size = sizeof(struct nsd_level),
				     .id = 0 };

size_t field_size(const struct field *field)
{
	switch (field->type) {
	case FIELD_U8:
		return 1;
	case FIELD_U16:
		return 2;
	case FIELD_U32:
	case FIELD_S32:
		return 4;
	case FIELD_COMM:
		return NSD_COMM_LEN;
	default:
		return 8;
	}
}

u64 field_number(const struct field *field, const void *base)
{
	const void *at = (const char *)base + field->offset;

	switch (field->type) {
	case FIELD_U8:
		return *(const u8 *)at;
	case FIELD_U16:
		return *(const u16 *)at;
	case FIELD_U32:
		return *(const u32 *)at;
	case FIELD_S32:
		return (u64)(s64)(*(const s32 *)at);
	default:
		return *(const u64 *)at;
	}
}
