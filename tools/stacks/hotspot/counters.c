// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The JVM's counts of what it has freed. Code that runs is freed only after a later pass over the
 * stacks: the sweeper's in JDK 17, and from 20 on a collector's marking. The exact counts are in
 * variables that only the symbol table names. A stripped JVM has jstat's counters, which are coarser.
 */
#include <errno.h>

#include "base/host_clock.h"
#include "stacks/hotspot/internal.h"

#define MAX_STATISTICS ((size_t)2 << 20)

/* The memory that jstat reads: a header, and then entries. */
#define HEADER_USED 8
#define HEADER_FIRST_ENTRY 24
#define ENTRY_NAME 4
#define ENTRY_DATA 16

static bool has_symbols(const struct jvm *jvm)
{
	return jvm->symbols[JVM_FREED_CHUNKS] &&
	       (jvm->symbols[JVM_SWEEPS] || jvm->symbols[JVM_GC_EPOCH]);
}

/* The offset of that counter's value, or 0. */
static u64 find_statistic(struct slice all, const char *name)
{
	for (u64 at = jvm_field(all, HEADER_FIRST_ENTRY, sizeof(u32)), size;
	     (size = jvm_field(all, at, sizeof(u32))); at += size) {
		u64 text = at + jvm_field(all, at + ENTRY_NAME, sizeof(u32));

		if (text + strlen(name) < all.len && !memcmp(all.at + text, name, strlen(name) + 1))
			return at + jvm_field(all, at + ENTRY_DATA, sizeof(u32));
	}
	return 0;
}

struct error *jvm_find_counters(struct jvm *jvm)
{
	/* Collector 0 is that of the young generation, which unloads nothing. */
	static const char *const names[JVM_STATISTICS] = { "java.cls.unloadedClasses",
							   "sun.gc.collector.1.invocations",
							   "sun.gc.collector.2.invocations" };
	struct jvm_memory *memory = &jvm->memory;
	AUTO_FREE char *copy = NULL;
	u64 start, size;

	if (has_symbols(jvm) || jvm->statistics[0])
		return NULL;
	/* The counters are all there by the time that the interpreter is. */
	if (!jvm_read_word(memory, jvm->layout.interpreter))
		return error_new(EAGAIN, "it is starting");
	start = jvm_read_word(memory, jvm->layout.statistics);
	if (!start && !memory->failed)
		return error_new(ENOTSUP, "its libjvm.so is stripped, and it has -XX:-UsePerfData");
	size = jvm_read_number(memory, start + HEADER_USED, sizeof(u32));
	copy = jvm_read_range(memory, start, start + size, MAX_STATISTICS);
	for (size_t i = 0; copy && i < JVM_STATISTICS; i++) {
		u64 offset = find_statistic((struct slice){ .at = copy, .len = size }, names[i]);

		jvm->statistics[i] = offset ? start + offset : 0;
	}
	return jvm->statistics[0] ? NULL : error_new(EAGAIN, "its counters cannot be read");
}

static u64 count_passes(struct jvm *jvm)
{
	u64 sum = 0;

	if (has_symbols(jvm) && jvm->symbols[JVM_SWEEPS])
		return jvm_read_word(&jvm->memory, jvm->symbols[JVM_SWEEPS]);
	/* It starts at 2, and grows as a marking begins and as it ends. */
	if (has_symbols(jvm))
		return jvm_read_word(&jvm->memory, jvm->symbols[JVM_GC_EPOCH]) / 2 - 1;
	for (size_t i = 1; i < JVM_STATISTICS; i++)
		sum += jvm->statistics[i] ? jvm_read_word(&jvm->memory, jvm->statistics[i]) : 0;
	return sum;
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
	u64 began = host_now(), passes, classes;
	bool has_changed;

	jvm->memory.failed = false;
	if (!has_symbols(jvm) && !jvm->statistics[0]) {
		struct error *err = jvm->is_refused	 ? NULL :
				    jvm_read_layout(jvm) ?:
							   jvm_find_counters(jvm);

		jvm->is_refused |= err && err->code == ENOTSUP;
		error_free(err);
		jvm->memory.failed = false;
		/* This still tells whether the process lives. */
		if (!jvm->statistics[0])
			return jvm_read_word(&jvm->memory, jvm->symbols[JVM_STRUCTS]);
	}
	classes = jvm_read_word(&jvm->memory, has_symbols(jvm) ? jvm->symbols[JVM_FREED_CHUNKS] :
								 jvm->statistics[0]);
	passes = count_passes(jvm);
	if (jvm->memory.failed)
		return false;
	jvm->observed = began;
	has_changed = update(&jvm->freed_code, passes);
	has_changed |= update(&jvm->freed_classes, classes);
	/* Methods that an agent has redefined are freed at such passes too. */
	if (has_changed)
		jvm_forget_methods(jvm);
	return true;
}

u64 jvm_code_kept_since(const struct jvm *jvm)
{
	/* jstat does not count the sweeper's passes. */
	return has_symbols(jvm) || jvm->layout.version > 17 ? jvm->freed_code.since : host_now();
}
