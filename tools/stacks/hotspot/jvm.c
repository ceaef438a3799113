// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>

#include "stacks/hotspot/internal.h"

#define TEXT_OVERHEAD 64

const char *const jvm_symbol_names[JVM_SYMBOLS] = {
	[JVM_STRUCTS] = "gHotSpotVMStructs",
	[JVM_TYPES] = "gHotSpotVMTypes",
	[JVM_FREED_CHUNKS] = "_ZN9metaspace13InternalStats32_num_chunks_returned_to_freelistE",
	[JVM_SWEEPS] = "_ZN14NMethodSweeper11_traversalsE",
	[JVM_GC_EPOCH] = "_ZN9CodeCache9_gc_epochE",
	[JVM_STUB_LIST] = "_ZN12StubCodeDesc5_listE",
	[JVM_RETURN_BARRIER] = "_ZN12StubRoutines19_cont_returnBarrierE",
	[JVM_DEBUG_NON_SAFEPOINTS] = "DebugNonSafepoints",
};

struct jvm *jvm_create(struct jvm_memory memory, const u64 symbols[JVM_SYMBOLS])
{
	struct jvm *jvm = calloc(1, sizeof(*jvm));

	if (!jvm)
		return NULL;
	jvm->memory = memory;
	memcpy(jvm->symbols, symbols, sizeof(jvm->symbols));
	return jvm;
}

void jvm_destroy(struct jvm *jvm)
{
	if (!jvm)
		return;
	jvm_forget(jvm);
	vec_deinit(&jvm->spans);
	free(jvm);
}

size_t jvm_cached(const struct jvm *jvm)
{
	return jvm->cached;
}

void jvm_forget(struct jvm *jvm)
{
	jvm_forget_blobs(jvm);
	jvm_forget_methods(jvm);
	intern_deinit(&jvm->texts);
	vec_deinit(&jvm->frames);
	jvm->cached = 0;
}

const char *jvm_keep_text(struct jvm *jvm, const char *text)
{
	size_t size = strlen(text), known = jvm->texts.entries.len;
	const char *kept = intern_keep(&jvm->texts, text, size);

	if (jvm->texts.entries.len > known)
		jvm->cached += size + TEXT_OVERHEAD;
	return kept;
}

struct error *jvm_read_layout(struct jvm *jvm)
{
	struct error *err = jvm->has_layout ?
				    NULL :
				    jvm_layout_read(&jvm->memory, jvm->symbols[JVM_STRUCTS],
						    jvm->symbols[JVM_TYPES], &jvm->layout);

	jvm->has_layout = !err;
	return err;
}

struct error *jvm_start(struct jvm *jvm)
{
	struct jvm_memory *memory = &jvm->memory;
	const u64 *symbols = jvm->symbols;
	struct error *err = jvm_read_layout(jvm) ?: jvm_find_counters(jvm);

	if (err)
		return err;
	jvm_read_heaps(jvm);
	jvm_read_interpreter(jvm);
	jvm->call_stub_return = jvm_read_word(memory, jvm->layout.call_stub_return);
	if (symbols[JVM_RETURN_BARRIER])
		jvm->return_barrier = jvm_read_word(memory, symbols[JVM_RETURN_BARRIER]);
	if (symbols[JVM_DEBUG_NON_SAFEPOINTS])
		jvm->describes_all = jvm_read_number(memory, symbols[JVM_DEBUG_NON_SAFEPOINTS], 1);
	jvm->started = jvm->call_stub_return && !memory->failed && jvm_observe(jvm);
	return jvm->started ? NULL : error_new(EAGAIN, "its code cannot be read");
}
