// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>

#include "base/host_clock.h"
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

static bool has_counters(const struct jvm *jvm)
{
	return jvm->symbols[JVM_FREED_CHUNKS] &&
	       (jvm->symbols[JVM_SWEEPS] || jvm->symbols[JVM_GC_EPOCH]);
}

/*
 * Code that runs is freed only after a later pass over the stacks. In JDK 17 that is the sweeper's.
 * From 20 on it is a collector's marking, at whose start and end the epoch grows, from 2.
 */
static u64 count_code_passes(struct jvm *jvm)
{
	if (jvm->symbols[JVM_SWEEPS])
		return jvm_read_word(&jvm->memory, jvm->symbols[JVM_SWEEPS]);
	return jvm_read_word(&jvm->memory, jvm->symbols[JVM_GC_EPOCH]) / 2 - 1;
}

static bool update(struct jvm_counter *counter, u64 value)
{
	if (value == counter->value)
		return false;
	*counter = (struct jvm_counter){ .value = value, .since = host_now() };
	return true;
}

bool jvm_observe(struct jvm *jvm)
{
	u64 began = host_now(), passes = 0, chunks;
	bool has_changed;

	jvm->memory.failed = false;
	/* Without counters, this still tells whether the process lives. */
	chunks = jvm_read_word(&jvm->memory,
			       jvm->symbols[JVM_FREED_CHUNKS] ?: jvm->symbols[JVM_STRUCTS]);
	if (has_counters(jvm))
		passes = count_code_passes(jvm);
	if (jvm->memory.failed)
		return false;
	jvm->observed = began;
	has_changed = update(&jvm->freed_code, passes);
	has_changed |= update(&jvm->freed_classes, chunks);
	/* Methods that an agent has redefined are freed at such passes too. */
	if (has_changed)
		jvm_forget_methods(jvm);
	return true;
}

struct error *jvm_start(struct jvm *jvm)
{
	struct jvm_memory *memory = &jvm->memory;
	const u64 *symbols = jvm->symbols;
	struct error *err =
		jvm_layout_read(memory, symbols[JVM_STRUCTS], symbols[JVM_TYPES], &jvm->layout);

	if (err)
		return err;
	if (!has_counters(jvm))
		return error_new(
			ENOTSUP,
			"its libjvm.so is stripped of the symbols that tell when code is unloaded");
	jvm_read_heaps(jvm);
	jvm_read_interpreter(jvm);
	jvm->call_stub_return = jvm_read_word(memory, jvm->layout.call_stub_return);
	if (symbols[JVM_RETURN_BARRIER])
		jvm->return_barrier = jvm_read_word(memory, symbols[JVM_RETURN_BARRIER]);
	if (symbols[JVM_DEBUG_NON_SAFEPOINTS])
		jvm->describes_all = jvm_read_number(memory, symbols[JVM_DEBUG_NON_SAFEPOINTS], 1);
	jvm->started = !memory->failed;
	return jvm->started ? NULL : error_new(EAGAIN, "its code cannot be read");
}
