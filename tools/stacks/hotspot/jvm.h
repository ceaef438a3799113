/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Unwinds and names the Java frames in a copy of a thread's stack, by reading the HotSpot JVM some
 * time after the sample. For x86-64.
 *
 * Code and classes can be freed in between, and their addresses used again. The JVM counts both. So
 * a frame is given only if those counters have stood still from before the sample until after the
 * read, or if its code was read before the sample and has the same compile id after it.
 */
#ifndef NSDUMP_STACKS_HOTSPOT_JVM_H
#define NSDUMP_STACKS_HOTSPOT_JVM_H

#include "base/error.h"
#include "base/vec.h"
#include "capture/runtime_frame.h"
#include "stacks/hotspot/memory.h"
#include "stacks/unwind.h"

enum jvm_symbol {
	JVM_STRUCTS,
	JVM_TYPES,
	JVM_FREED_CHUNKS,
	JVM_SWEEPS, /* JDK 17 has this one, and later ones the next */
	JVM_GC_EPOCH,
	JVM_STUB_LIST,
	JVM_RETURN_BARRIER,
	JVM_DEBUG_NON_SAFEPOINTS,
	JVM_SYMBOLS,
};

/* In libjvm.so. */
extern const char *const jvm_symbol_names[JVM_SYMBOLS];

enum jvm_end {
	JVM_END_NATIVE, /* the last frame's caller is native code */
	JVM_END_FOREIGN, /* the walk did not begin in the JVM's code */
	JVM_END_TRUNCATED, /* the copy ends, or the rest of a virtual thread is on the heap */
	JVM_END_UNPROVEN, /* code or classes were unloaded since the sample */
	JVM_END_UNREADABLE, /* a frame or a structure makes no sense */
	JVM_END_GONE, /* the process has ended */
	JVM_ENDS,
};

/* The frames from one place in generated code to the next native caller. */
struct jvm_run {
	/*
	 * Leaf first. One without a function is the JVM's own, and its id is an address with
	 * NSD_CHAIN_INTERNAL. They last until the next walk.
	 */
	const struct runtime_frame *frames;
	size_t count;
	enum jvm_end end;
	struct unwind_state caller; /* for JVM_END_NATIVE */
	struct unwind_state next; /* the Java frame above that native code; its pc is 0 if none */
};

static inline struct unwind_state jvm_caller_state(u64 pc, u64 sp, u64 fp)
{
	return (struct unwind_state){ .pc = pc,
				      .is_return = true,
				      .known = 1 << X86_64_SP | 1 << X86_64_FP,
				      .values = { [X86_64_SP] = sp, [X86_64_FP] = fp } };
}

struct jvm;

/* @symbols are addresses in the process, or 0. NULL without memory. */
struct jvm *jvm_create(struct jvm_memory memory, const u64 symbols[JVM_SYMBOLS]);
void jvm_destroy(struct jvm *jvm);

/* Reads the counters: the sooner before a sample, the more is proven. False if they cannot be. */
bool jvm_observe(struct jvm *jvm);

/*
 * @time is the sample's, on the clock of host_now(), and @stack begins at the stack pointer of
 * @from. An error means that this JVM can never be read, and says why.
 */
struct error *jvm_walk(struct jvm *jvm, u64 time, const struct unwind_state *from,
		       struct slice stack, struct jvm_run *run);

/* About how many bytes are kept from earlier walks. jvm_forget() frees them. */
size_t jvm_cached(const struct jvm *jvm);
void jvm_forget(struct jvm *jvm);

#endif
