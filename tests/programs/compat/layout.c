// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints what released programs and captures rely on, a fact per line. See tests/host/compat.bats. */
#include <nsdump.h>

#include "capture/format.h"
#include "capture/schema.h"

#define MEMBER(type, member)                                         \
	printf("struct %s.%s offset %zu size %zu\n", #type, #member, \
	       offsetof(struct type, member), sizeof(((struct type *)0)->member))

static void print_fields(const struct schema *schema)
{
	static const char *const types[] = {
		[FIELD_U8] = "u8",	 [FIELD_U16] = "u16",	  [FIELD_U32] = "u32",
		[FIELD_U64] = "u64",	 [FIELD_X64] = "x64",	  [FIELD_S32] = "s32",
		[FIELD_S64] = "s64",	 [FIELD_COMM] = "comm",	  [FIELD_TEXT] = "text",
		[FIELD_BYTES] = "bytes", [FIELD_WORDS] = "words", [FIELD_LEVELS] = "levels",
		[FIELD_TASK] = "task",
	};

	for (const struct field *f = schema->fields; f < schema->fields + schema->nr_fields; f++)
		printf("field %s.%s offset %u %s\n", schema->name, f->name, f->offset,
		       types[f->type]);
}

static void print_framing(void)
{
	MEMBER(capture_preamble, byte_order);
	MEMBER(capture_preamble, version);
	MEMBER(chunk_header, flags);
	MEMBER(chunk_header, index);
	MEMBER(chunk_header, stored_size);
	MEMBER(chunk_header, checksum);
	MEMBER(chunk_header, size);
	MEMBER(chunk_header, header_checksum);
	MEMBER(nsd_header, id);
	MEMBER(nsd_header, fixed_size);
	MEMBER(nsd_header, size);
	MEMBER(nsd_header, timestamp);
}

static void print_library(void)
{
	MEMBER(nsdump_status, flags);
	MEMBER(nsdump_status, first_time);
	MEMBER(nsdump_status, known_until);
	MEMBER(nsdump_status, forgotten_before);
	MEMBER(nsdump_status, lost_events);
	MEMBER(nsdump_status, damaged_bytes);
	MEMBER(nsdump_task, flags);
	MEMBER(nsdump_task, start_time);
	MEMBER(nsdump_task, end_time);
	MEMBER(nsdump_task, monotonic_offset);
	MEMBER(nsdump_task, ns_id);
	MEMBER(nsdump_task, level);
	MEMBER(nsdump_task, uid);
	MEMBER(nsdump_task, name);
	MEMBER(nsdump_task, tid);
	MEMBER(nsdump_task, pid);
	MEMBER(nsdump_task, ppid);
	MEMBER(nsdump_namespace, ns_id);
	MEMBER(nsdump_namespace, parent_id);
	MEMBER(nsdump_namespace, level);
	MEMBER(nsdump_namespace, inode);
	MEMBER(nsdump_namespace, start_time);
	MEMBER(nsdump_namespace, end_time);
	MEMBER(nsdump_namespace, container_runtime);
	MEMBER(nsdump_namespace, container_id);
	MEMBER(nsdump_namespace, container_name);
	MEMBER(nsdump_namespace, container_image);
}

int main(void)
{
	for (unsigned int id = 0; id < SCHEMA_ID_LIMIT; id++) {
		if (!schema_of(id))
			continue;
		printf("record %s id %u\n", schema_of(id)->name, id);
		print_fields(schema_of(id));
	}
	print_fields(&schema_level);
	print_framing();
	print_library();
	return 0;
}
