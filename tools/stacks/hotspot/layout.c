// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/hotspot/layout.h"

#include <errno.h>

#define MAX_ENTRIES 4096
#define MAX_NAME 48
#define MAX_OFFSET 1024
#define ABSENT UINT64_MAX

#define JDK_17 0x1
#define JDK_21 0x2
#define JDK_25 0x4
#define UP_TO_21 (JDK_17 | JDK_21)
#define ALL (JDK_17 | JDK_21 | JDK_25)

/* The rows of the two tables, each of which ends with one that has no name. */
struct vm_struct_entry {
	u64 type, field, field_type;
	s32 is_static;
	u64 offset, address;
};

struct vm_type_entry {
	u64 type, parent;
	s32 is_oop, is_integer, is_unsigned;
	u64 size;
};

struct wanted_field {
	const char *type;
	const char *field; /* empty for the type's size */
	size_t member;
	unsigned int needed_by;
};

#define AT(member) offsetof(struct jvm_layout, member)

static const struct wanted_field wanted[] = {
	{ "Abstract_VM_Version", "_vm_major_version", AT(version_address), ALL },
	{ "CodeCache", "_heaps", AT(code_heaps), ALL },
	{ "AbstractInterpreter", "_code", AT(interpreter), ALL },
	{ "PerfMemory", "_start", AT(statistics), ALL },
	{ "StubRoutines", "_call_stub_return_address", AT(call_stub_return), ALL },
	/* Those above are static. */
	{ "GrowableArrayBase", "_len", AT(array_length), ALL },
	{ "GrowableArray<int>", "_data", AT(array_data), ALL },
	{ "CodeHeap", "_memory", AT(heap_memory), ALL },
	{ "CodeHeap", "_segmap", AT(heap_map), ALL },
	{ "CodeHeap", "_log2_segment_size", AT(heap_shift), ALL },
	{ "VirtualSpace", "_low_boundary", AT(space_start), ALL },
	{ "VirtualSpace", "_high_boundary", AT(space_end), ALL },
	{ "HeapBlock::Header", "_used", AT(block_used), ALL },
	{ "HeapBlock", "", AT(block_size), ALL },
	{ "StubQueue", "_stub_buffer", AT(queue_buffer), ALL },
	{ "StubQueue", "_queue_end", AT(queue_end), ALL },
	{ "InterpreterCodelet", "_size", AT(codelet_length), ALL },
	{ "InterpreterCodelet", "_description", AT(codelet_description), ALL },
	{ "InterpreterCodelet", "", AT(codelet_size), ALL },
	{ "CodeBlob", "_name", AT(blob_name), ALL },
	{ "CodeBlob", "_size", AT(blob_size), ALL },
	{ "CodeBlob", "_frame_size", AT(blob_frame_size), ALL },
	{ "CodeBlob", "_code_begin", AT(blob_code_begin), UP_TO_21 },
	{ "CodeBlob", "_code_end", AT(blob_code_end), UP_TO_21 },
	{ "CodeBlob", "_code_offset", AT(blob_code_offset), JDK_25 },
	{ "CodeBlob", "_data_offset", AT(blob_data_offset), JDK_25 },
	{ "CodeBlob", "_mutable_data", AT(blob_mutable), JDK_25 },
	{ "CodeBlob", "_mutable_data_size", AT(blob_mutable_size), JDK_25 },
	{ "CodeBlob", "_relocation_size", AT(blob_relocations), JDK_25 },
	{ "CompiledMethod", "_method", AT(nmethod_method), UP_TO_21 },
	{ "CompiledMethod", "_scopes_data_begin", AT(nmethod_scopes), UP_TO_21 },
	{ "CompiledMethod", "_deopt_handler_begin", AT(nmethod_deopt), UP_TO_21 },
	{ "CompiledMethod", "_deopt_mh_handler_begin", AT(nmethod_deopt_mh), UP_TO_21 },
	{ "nmethod", "", AT(nmethod_size), ALL },
	{ "nmethod", "_compile_id", AT(nmethod_id), ALL },
	{ "nmethod", "_orig_pc_offset", AT(nmethod_original_pc), ALL },
	{ "nmethod", "_scopes_pcs_offset", AT(nmethod_pcs), ALL },
	{ "nmethod", "_stub_offset", AT(nmethod_stubs), ALL },
	{ "nmethod", "_metadata_offset", AT(nmethod_metadata), UP_TO_21 },
	{ "nmethod", "_dependencies_offset", AT(nmethod_dependencies), UP_TO_21 },
	{ "nmethod", "_method", AT(nmethod_method), JDK_25 },
	{ "nmethod", "_scopes_data_offset", AT(nmethod_scopes), JDK_25 },
	{ "nmethod", "_deopt_handler_offset", AT(nmethod_deopt), JDK_25 },
	{ "nmethod", "_deopt_mh_handler_offset", AT(nmethod_deopt_mh), JDK_25 },
	{ "nmethod", "_immutable_data", AT(nmethod_immutable), JDK_25 },
	{ "nmethod", "_immutable_data_size", AT(nmethod_immutable_size), JDK_25 },
	{ "Method", "_constMethod", AT(method_const), ALL },
	{ "ConstMethod", "", AT(const_size), ALL },
	{ "ConstMethod", "_constants", AT(const_pool), ALL },
	{ "ConstMethod", "_constMethod_size", AT(const_words), ALL },
	{ "ConstMethod", "_flags", AT(const_flags), JDK_17 },
	{ "ConstMethod", "_flags._flags", AT(const_flags), JDK_21 | JDK_25 },
	{ "ConstMethod", "_code_size", AT(const_code_size), ALL },
	{ "ConstMethod", "_name_index", AT(const_name), ALL },
	{ "ConstantPool", "", AT(pool_size), ALL },
	{ "ConstantPool", "_length", AT(pool_length), ALL },
	{ "ConstantPool", "_cache", AT(pool_cache), ALL },
	{ "ConstantPool", "_pool_holder", AT(pool_holder), ALL },
	{ "ConstantPool", "_source_file_name_index", AT(pool_source), ALL },
	{ "Klass", "_name", AT(class_name), ALL },
	{ "Symbol", "_length", AT(symbol_length), ALL },
	{ "Symbol", "_body", AT(symbol_body), ALL },
	{ "JavaCallWrapper", "_anchor", AT(wrapper_anchor), ALL },
	{ "JavaFrameAnchor", "_last_Java_sp", AT(anchor_sp), ALL },
	{ "JavaFrameAnchor", "_last_Java_pc", AT(anchor_pc), ALL },
	{ "JavaFrameAnchor", "_last_Java_fp", AT(anchor_fp), ALL },
};

static u64 *member_of(struct jvm_layout *layout, const struct wanted_field *row)
{
	return (u64 *)(void *)((char *)layout + row->member);
}

/* @field is the address of its name, or 0 for the type's size. */
static void take_entry(struct jvm_memory *memory, struct jvm_layout *layout, const char *type,
		       u64 field, u64 value)
{
	char name[MAX_NAME] = "";

	for (const struct wanted_field *row = wanted; row < wanted + ARRAY_SIZE(wanted); row++) {
		if (strcmp(row->type, type))
			continue;
		if (field && !name[0])
			jvm_read_text(memory, field, name, sizeof(name));
		if (!strcmp(row->field, name))
			*member_of(layout, row) = value;
	}
}

static void read_structs(struct jvm_memory *memory, u64 table, struct jvm_layout *layout)
{
	struct vm_struct_entry entry;
	char type[MAX_NAME];
	u64 last_type = 0;

	for (size_t i = 0; i < MAX_ENTRIES; i++, last_type = entry.type) {
		jvm_read(memory, table + i * sizeof(entry), &entry, sizeof(entry));
		if (!entry.type)
			return;
		if (entry.type != last_type)
			jvm_read_text(memory, entry.type, type, sizeof(type));
		take_entry(memory, layout, type, entry.field,
			   entry.is_static ? entry.address : entry.offset);
	}
}

static void read_types(struct jvm_memory *memory, u64 table, struct jvm_layout *layout)
{
	struct vm_type_entry entry;
	char type[MAX_NAME];

	for (size_t i = 0; i < MAX_ENTRIES; i++) {
		jvm_read(memory, table + i * sizeof(entry), &entry, sizeof(entry));
		if (!entry.type)
			return;
		jvm_read_text(memory, entry.type, type, sizeof(type));
		take_entry(memory, layout, type, 0, entry.size);
	}
}

static struct error *check_fields(struct jvm_layout *layout)
{
	u64 version = layout->version;
	unsigned int bit = version == 17 ? JDK_17 :
			   version == 21 ? JDK_21 :
			   version == 25 ? JDK_25 :
					   0;

	if (!bit)
		return error_new(ENOTSUP, "it is JDK %llu, and only 17, 21 and 25 are known",
				 version);
	for (const struct wanted_field *row = wanted; row < wanted + ARRAY_SIZE(wanted); row++) {
		u64 most = row->member <= AT(call_stub_return) ? ABSENT - 1 : MAX_OFFSET;

		if ((row->needed_by & bit) && *member_of(layout, row) > most)
			return error_new(ENOTSUP, "its libjvm.so does not describe %s%s%s",
					 row->type, row->field[0] ? "::" : "", row->field);
	}
	return NULL;
}

struct error *jvm_layout_read(struct jvm_memory *memory, u64 structs, u64 types,
			      struct jvm_layout *layout)
{
	memset(layout, 0xff, sizeof(*layout));
	read_structs(memory, jvm_read_word(memory, structs), layout);
	read_types(memory, jvm_read_word(memory, types), layout);
	layout->version = jvm_read_number(memory, layout->version_address, sizeof(u32));
	if (memory->failed || !layout->version)
		return error_new(EAGAIN, "its tables cannot be read");
	return check_fields(layout);
}
