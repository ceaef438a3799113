/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where HotSpot keeps what, from the tables that libjvm exports for debuggers. */
#ifndef NSDUMP_STACKS_HOTSPOT_LAYOUT_H
#define NSDUMP_STACKS_HOTSPOT_LAYOUT_H

#include "base/error.h"
#include "stacks/hotspot/memory.h"

/* A field's offset, a static field's address, or a type's size: layout.c has their names. */
struct jvm_layout {
	u64 version; /* such as 17 */
	u64 version_address, code_heaps, interpreter, statistics, call_stub_return;
	u64 array_length, array_data;
	u64 heap_memory, heap_map, heap_shift, space_start, space_end;
	u64 block_used, block_size;
	u64 queue_buffer, queue_end, codelet_length, codelet_description, codelet_size;

	u64 blob_name, blob_size, blob_frame_size;
	u64 blob_code_begin, blob_code_end; /* up to JDK 21 */
	u64 blob_code_offset, blob_data_offset, blob_mutable, blob_mutable_size, blob_relocations;

	u64 nmethod_size, nmethod_method, nmethod_id, nmethod_original_pc, nmethod_pcs;
	u64 nmethod_stubs, nmethod_deopt, nmethod_deopt_mh;
	u64 nmethod_scopes, nmethod_metadata, nmethod_dependencies;
	u64 nmethod_immutable, nmethod_immutable_size;

	u64 method_const, const_size, const_pool, const_words, const_flags, const_code_size;
	u64 const_name;
	u64 pool_size, pool_length, pool_cache, pool_holder, pool_source;
	u64 class_name, symbol_length, symbol_body;
	u64 wrapper_anchor, anchor_sp, anchor_pc, anchor_fp;
};

/*
 * @structs and @types are the addresses of gHotSpotVMStructs and gHotSpotVMTypes. The error's code
 * is ENOTSUP for a JVM that will never be readable, and EAGAIN for one that may still be starting.
 */
struct error *jvm_layout_read(struct jvm_memory *memory, u64 structs, u64 types,
			      struct jvm_layout *layout);

#endif
