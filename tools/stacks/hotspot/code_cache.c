// SPDX-License-Identifier: GPL-2.0-or-later
/* From an address to the blob that holds it: a compiled method, or one of the JVM's stubs. */
#include "base/host_clock.h"
#include "stacks/hotspot/debug_info.h"

#define FREE_SEGMENT 0xff
#define MAP_WINDOW 512
#define MAX_HOPS 4096
#define MAX_HEADER 512
#define MAX_BLOB ((u64)64 << 20)
#define MAX_FRAME_SIZE (1 << 20)
#define MIN_SHIFT 4
#define MAX_SHIFT 12

void jvm_read_heaps(struct jvm *jvm)
{
	const struct jvm_layout *layout = &jvm->layout;
	struct jvm_memory *memory = &jvm->memory;
	u64 array = jvm_read_word(memory, layout->code_heaps);
	u64 count = jvm_read_number(memory, array + layout->array_length, sizeof(u32));
	u64 data = jvm_read_word(memory, array + layout->array_data);

	for (size_t i = 0; i < min(count, (u64)JVM_HEAPS); i++) {
		u64 at = jvm_read_word(memory, data + i * sizeof(u64));
		struct code_heap heap = {
			.start = jvm_read_word(memory,
					       at + layout->heap_memory + layout->space_start),
			.end = jvm_read_word(memory, at + layout->heap_memory + layout->space_end),
			.map = jvm_read_word(memory, at + layout->heap_map + layout->space_start),
			.shift = (u32)jvm_read_number(memory, at + layout->heap_shift, sizeof(u32)),
		};

		memory->failed |= heap.shift < MIN_SHIFT || heap.shift > MAX_SHIFT;
		jvm->heaps[i] = memory->failed ? (struct code_heap){ 0 } : heap;
	}
}

const struct code_heap *jvm_find_heap(const struct jvm *jvm, u64 address)
{
	for (const struct code_heap *heap = jvm->heaps; heap < jvm->heaps + JVM_HEAPS; heap++)
		if (address >= heap->start && address < heap->end)
			return heap;
	return NULL;
}

/* The address of the blob in the block that holds @pc now, or 0. */
static u64 locate(struct jvm *jvm, const struct code_heap *heap, u64 pc)
{
	u64 segment = (pc - heap->start) >> heap->shift, first = UINT64_MAX;
	u8 map[MAP_WINDOW];

	for (size_t hops = 0; hops < MAX_HOPS; hops++) {
		u8 back;

		if (segment < first) {
			first = segment - min(segment, (u64)MAP_WINDOW - 1);
			jvm_read(&jvm->memory, heap->map + first, map, segment - first + 1);
		}
		back = map[segment - first];
		if (jvm->memory.failed || back == FREE_SEGMENT || back > segment)
			break;
		if (!back)
			return heap->start + (segment << heap->shift) + jvm->layout.block_size;
		segment -= back;
	}
	return 0;
}

static u64 word_in(struct slice copy, u64 offset)
{
	return jvm_field(copy, offset, sizeof(u64));
}

static u64 int_in(struct slice copy, u64 offset)
{
	return (u64)(s64)(s32)jvm_field(copy, offset, sizeof(u32));
}

/* Up to JDK 21, all that describes a method follows its code. */
static void parse_joined(const struct jvm_layout *layout, struct slice copy, u64 address,
			 struct blob_header *header)
{
	header->deopt = word_in(copy, layout->nmethod_deopt);
	header->deopt_mh = word_in(copy, layout->nmethod_deopt_mh);
	header->metadata.start = address + int_in(copy, layout->nmethod_metadata);
	header->metadata.end = header->scopes.start = word_in(copy, layout->nmethod_scopes);
	header->scopes.end = header->pcs.start = address + int_in(copy, layout->nmethod_pcs);
	header->pcs.end = address + int_in(copy, layout->nmethod_dependencies);
}

static void parse_apart(const struct jvm_layout *layout, struct slice copy, u64 address,
			struct blob_header *header)
{
	u64 constant = word_in(copy, layout->nmethod_immutable);
	u64 changing = word_in(copy, layout->blob_mutable);

	header->deopt = address + int_in(copy, layout->nmethod_deopt);
	header->deopt_mh = address + int_in(copy, layout->nmethod_deopt_mh);
	header->metadata.start = changing + int_in(copy, layout->blob_relocations);
	header->metadata.end = changing + int_in(copy, layout->blob_mutable_size);
	header->pcs.start = constant + int_in(copy, layout->nmethod_pcs);
	header->pcs.end = header->scopes.start = constant + int_in(copy, layout->nmethod_scopes);
	header->scopes.end = constant + int_in(copy, layout->nmethod_immutable_size);
}

static bool read_header(struct jvm *jvm, u64 address, enum blob_kind kind,
			struct blob_header *header)
{
	const struct jvm_layout *layout = &jvm->layout;
	bool is_method = kind <= BLOB_NATIVE, is_apart = layout->version > 21;
	size_t size = min((size_t)(layout->block_size + layout->nmethod_size), (size_t)MAX_HEADER);
	char bytes[MAX_HEADER];
	struct slice block = { .at = bytes, .len = size };
	struct slice copy = slice_from(block, min(size, (size_t)layout->block_size));

	jvm_read(&jvm->memory, address - layout->block_size, bytes, size);
	*header = (struct blob_header){
		.name = word_in(copy, layout->blob_name),
		.size = int_in(copy, layout->blob_size),
		.frame_size = (s64)int_in(copy, layout->blob_frame_size) * (s64)sizeof(u64),
		.code.start = is_apart ? address + int_in(copy, layout->blob_code_offset) :
					 word_in(copy, layout->blob_code_begin),
		.code.end = is_apart ? address + int_in(copy, layout->blob_data_offset) :
				       word_in(copy, layout->blob_code_end),
	};
	if (is_method) {
		header->compile_id = int_in(copy, layout->nmethod_id);
		header->method = word_in(copy, layout->nmethod_method);
		header->stubs = address + int_in(copy, layout->nmethod_stubs);
		header->original_pc = int_in(copy, layout->nmethod_original_pc);
		(is_apart ? parse_apart : parse_joined)(layout, copy, address, header);
	}
	return jvm_field(block, layout->block_used, 1) && header->size <= MAX_BLOB &&
	       llabs(header->frame_size) <= MAX_FRAME_SIZE && header->code.start > address &&
	       header->code.start <= header->code.end && header->code.end <= address + header->size;
}

static enum blob_kind read_kind(struct jvm *jvm, u64 address)
{
	static const struct {
		const char *name;
		enum blob_kind kind;
	} kinds[] = {
		{ "nmethod", BLOB_COMPILED },
		{ "native nmethod", BLOB_NATIVE },
		{ "I2C/C2I adapters", BLOB_ADAPTER },
		{ "MethodHandles adapters", BLOB_ADAPTER },
		{ "DeoptimizationBlob", BLOB_DEOPTIMIZER },
		{ "UncommonTrapBlob", BLOB_DEOPTIMIZER },
	};
	char name[32];

	jvm_read_text(&jvm->memory, jvm_read_word(&jvm->memory, address + jvm->layout.blob_name),
		      name, sizeof(name));
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcmp(name, kinds[i].name))
			return kinds[i].kind;
	return BLOB_STUB;
}

bool jvm_deoptimizes_at(struct jvm *jvm, u64 pc)
{
	const struct code_heap *heap = jvm_find_heap(jvm, pc);
	bool had_failed = jvm->memory.failed;
	u64 address = heap ? locate(jvm, heap, pc) : 0;
	bool found = address && read_kind(jvm, address) == BLOB_DEOPTIMIZER;

	/* A call may lead to code that has been freed. */
	jvm->memory.failed = had_failed;
	return found;
}

static void destroy_blob(struct code_blob *blob)
{
	if (!blob)
		return;
	table_for_each(slot, &blob->sites)
		free(slot->pointer);
	table_deinit(&blob->sites);
	debug_info_destroy(blob->debug);
	free(blob);
}

bool jvm_check_blob(struct jvm *jvm, struct code_blob *blob)
{
	struct blob_header header;
	u64 began = host_now();

	if (!read_header(jvm, blob->address, blob->kind, &header) ||
	    memcmp(&header, &blob->header, sizeof(header)))
		return false;
	blob->until = began;
	return true;
}

static struct code_blob *load_blob(struct jvm *jvm, u64 address)
{
	struct code_blob *old = table_get_ptr(&jvm->blobs, address), *blob;

	if (old && jvm_check_blob(jvm, old))
		return old;
	blob = calloc(1, sizeof(*blob));
	if (!blob)
		return NULL;
	blob->address = address;
	blob->until = host_now();
	blob->kind = read_kind(jvm, address);
	if (!read_header(jvm, address, blob->kind, &blob->header) ||
	    !table_put_ptr(&jvm->blobs, address, blob)) {
		free(blob);
		return NULL;
	}
	destroy_blob(old);
	jvm->cached += 2 * sizeof(*blob);
	blob->since = jvm_observe(jvm) ? jvm_code_kept_since(jvm) : host_now();
	return blob;
}

struct code_blob *jvm_find_blob(struct jvm *jvm, u64 pc)
{
	const struct code_heap *heap = jvm_find_heap(jvm, pc);
	struct code_blob *blob = table_get_ptr(&jvm->blobs, table_get(&jvm->blob_of, pc));

	if (!heap)
		return NULL;
	if (!blob || !jvm_range_has(blob->header.code, pc) ||
	    (blob->until < jvm->time && !jvm_check_blob(jvm, blob))) {
		u64 address = locate(jvm, heap, pc);

		blob = address ? load_blob(jvm, address) : NULL;
		if (!blob || !jvm_range_has(blob->header.code, pc) ||
		    !table_put(&jvm->blob_of, pc, address))
			blob = NULL;
		jvm->cached += 2 * sizeof(struct table_slot);
	}
	if (jvm->time >= (blob ? blob->since : jvm->freed_code.since))
		return blob;
	jvm->unproven = true;
	return NULL;
}

void jvm_forget_blobs(struct jvm *jvm)
{
	table_for_each(slot, &jvm->blobs)
		destroy_blob(slot->pointer);
	table_deinit(&jvm->blobs);
	table_deinit(&jvm->blob_of);
}
