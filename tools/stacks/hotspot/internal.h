/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Between the files of this folder. */
#ifndef NSDUMP_STACKS_HOTSPOT_INTERNAL_H
#define NSDUMP_STACKS_HOTSPOT_INTERNAL_H

#include "base/cursor.h"
#include "base/intern.h"
#include "stacks/hotspot/frame_rule.h"
#include "stacks/hotspot/jvm.h"
#include "stacks/hotspot/layout.h"

#define JVM_HEAPS 4
#define JVM_STATISTICS 3
#define JVM_MAX_FRAMES 4096
#define JVM_MAX_INLINED 128

/* One of the JVM's counts of what it has freed. */
struct jvm_counter {
	u64 value;
	u64 since; /* when it was first seen to have this value; 0 if nothing was ever freed */
};

struct code_heap {
	u64 start, end;
	u64 map; /* a byte for each segment, which leads back to the start of its block */
	u32 shift;
};

struct java_method {
	const char *function, *source;
	u64 bytecodes;
	u64 pool_cache; /* its interpreted frames have this too */
	u32 size; /* of the bytecodes */
	u32 nr_lines;
	struct java_line {
		u16 bci, line;
	} lines[];
};

/* What is known of one address in generated code. */
struct code_site {
	struct frame_rule rule;
	bool has_scope; /* the JVM describes this very address */
	bool follows_call;
	u32 count;
	struct runtime_frame frames[];
};

enum blob_kind {
	BLOB_COMPILED,
	BLOB_NATIVE, /* the wrapper of a native method */
	BLOB_ADAPTER,
	BLOB_DEOPTIMIZER,
	BLOB_STUB,
};

struct jvm_range {
	u64 start, end;
};

/* The parts of a blob's header that never change. */
struct blob_header {
	u64 name, size;
	struct jvm_range code;
	s64 frame_size; /* in bytes, with the return address; 0 or less if it has none */

	/* Only for compiled and native methods. */
	u64 compile_id, method;
	u64 stubs; /* where the method's own code ends */
	u64 deopt, deopt_mh; /* return addresses of frames that are to be deoptimised */
	u64 original_pc; /* where such a frame has the real one, from its stack pointer */
	struct jvm_range pcs, scopes, metadata;
};

struct code_blob {
	u64 address;
	struct blob_header header;
	enum blob_kind kind;
	u64 since, until; /* any sample of these times that ran here ran this code */
	struct table sites; /* by address, doubled, plus 1 if it is a return address */
	struct debug_info *debug; /* or NULL */
};

/* Interpreter code that runs before a frame is made, or after it is removed. */
struct frameless_span {
	u64 start, end;
	u8 returns; /* the register with the return address; X86_64_SP if that is on the stack */
	u8 sender; /* the register with the caller's stack pointer */
};

struct jvm {
	struct jvm_memory memory;
	u64 symbols[JVM_SYMBOLS];
	struct jvm_counter freed_code, freed_classes;
	u64 observed; /* when they were last read */
	u64 statistics[JVM_STATISTICS]; /* the addresses of what stands in for them, or 0 */
	bool is_refused; /* those will never be found */

	/* These are read once the JVM has started. */
	bool has_layout, started;
	struct jvm_layout layout;
	struct code_heap heaps[JVM_HEAPS];
	struct jvm_range interpreter;
	VEC(struct frameless_span) spans;
	u64 call_stub_return, return_barrier;
	bool describes_all; /* -XX:+DebugNonSafepoints */

	struct table blobs, methods; /* by address */
	struct table blob_of; /* an address in code -> that of the blob which last held it */
	struct intern texts;
	size_t cached;

	/* Of the walk under way. */
	u64 time;
	bool has_loaded; /* so the counters must be read again */
	bool unproven;
	VEC(struct runtime_frame) frames;
};

/* jvm.c. The first gives a copy that lasts until jvm_forget(), or NULL. */
const char *jvm_keep_text(struct jvm *jvm, const char *text);
/* These two and the next give errors as jvm_layout_read() does. */
struct error *jvm_read_layout(struct jvm *jvm);
struct error *jvm_start(struct jvm *jvm);

/* counters.c */
struct error *jvm_find_counters(struct jvm *jvm);
/* No code that has run since this time had been freed at the last jvm_observe(). */
u64 jvm_code_kept_since(const struct jvm *jvm);

/* method.c. The first gives NULL for what is no method, or cannot be proven to have been one. */
const struct java_method *jvm_find_method(struct jvm *jvm, u64 address);
/* A @bci outside the method gives no line. */
struct runtime_frame method_frame(const struct java_method *method, u64 bci, u16 flags);
/* Whether a later bytecode of the method jumps back over @bci. */
bool jvm_is_in_loop(struct jvm *jvm, u64 address, u32 bci);
void jvm_forget_methods(struct jvm *jvm);
/* Takes a number in HotSpot's compressed form from @bytes. */
u32 jvm_take_number(const struct jvm *jvm, struct cursor *bytes);

/* code_cache.c */
void jvm_read_heaps(struct jvm *jvm);
const struct code_heap *jvm_find_heap(const struct jvm *jvm, u64 address);
/* What held @pc at the sample, or NULL. It lasts until the next call. */
struct code_blob *jvm_find_blob(struct jvm *jvm, u64 pc);
/* Whether this is the code that hands a compiled frame over to the interpreter. */
bool jvm_deoptimizes_at(struct jvm *jvm, u64 pc);
/* Whether @blob is still there now. */
bool jvm_check_blob(struct jvm *jvm, struct code_blob *blob);
void jvm_forget_blobs(struct jvm *jvm);

/* sites.c */
const struct code_site *jvm_find_site(struct jvm *jvm, struct code_blob *blob, u64 pc,
				      bool is_return);

/* interpreter.c */
void jvm_read_interpreter(struct jvm *jvm);
const struct frameless_span *jvm_find_span(const struct jvm *jvm, u64 pc);

static inline bool jvm_range_has(struct jvm_range range, u64 address)
{
	return address >= range.start && address < range.end;
}

#endif
