/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which methods, inlined into each other, an address of compiled code belongs to. The JVM tells that
 * only at calls and at the safepoint polls of loops, unless it has -XX:+DebugNonSafepoints. Elsewhere
 * an inlined method is inferred, if the landmarks on both sides are in it, or the loop around is its.
 */
#ifndef NSDUMP_STACKS_HOTSPOT_DEBUG_INFO_H
#define NSDUMP_STACKS_HOTSPOT_DEBUG_INFO_H

#include "stacks/hotspot/internal.h"

#define BCI_UNKNOWN UINT32_MAX

/* The compiled method is first. */
struct scope_chain {
	size_t count;
	struct inlined_scope {
		u64 method;
		u32 bci;
	} scopes[JVM_MAX_INLINED];
};

/* NULL if it cannot be read. */
struct debug_info *debug_info_read(struct jvm *jvm, const struct blob_header *header);
void debug_info_destroy(struct debug_info *info);

/* Offsets count from the start of the code. The first is fit for struct frame_code. */
bool debug_info_describes(const void *info, size_t offset);
/* These give false if the JVM's data is malformed. */
bool debug_info_scopes_at(struct jvm *jvm, struct debug_info *info, size_t offset,
			  struct scope_chain *chain);
/* For the instruction that holds the byte at @offset, wherever that is. */
bool debug_info_scopes_near(struct jvm *jvm, struct debug_info *info, size_t offset,
			    struct scope_chain *chain);

#endif
