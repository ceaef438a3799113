/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A slim ELF that addresses are looked up in. It came from a container or a capture, so only a
 * sandbox ever parses it; one that crashes or stalls there has a `fault`, and answers nothing.
 */
#ifndef NSDUMP_ELF_BINARY_H
#define NSDUMP_ELF_BINARY_H

#include "base/vec.h"
#include "elf/inspect.h"
#include "elf/unwind_table.h"

struct binary {
	const char *fault;
	const char *warning; /* the caller's */
	struct unwind_table table;

	/* Private. */
	u32 number;
	struct slice image;
	struct buf owned;
	struct buf segments;
	u64 loaded_in; /* the sandbox's generation, plus 1 */
	struct buf block;
	bool lines_failed;
	bool tried_table;
};

/* All zeros is an empty set. */
struct binaries {
	VEC(struct binary *) list;
	struct sandbox sandbox;
	struct buf reply;
};

/* Valid during the call that it is passed to. */
struct frame_name {
	const char *function;
	const char *symbol;
	const char *source;
	u32 line;
	bool inlined;
};

/* @image must stay in place. If it is the contents of @owned, that is taken over. */
struct error *binaries_add(struct binaries *binaries, struct slice image, struct buf *owned,
			   struct binary **ret);
void binaries_deinit(struct binaries *binaries);

/* Needed before the rest. Cheap the second time. */
struct error *binary_load(struct binaries *binaries, struct binary *binary);
/* Frees what the sandbox holds of it. */
struct error *binary_unload(struct binaries *binaries, struct binary *binary);

/* The file's own address for one in a process. False if that is not in its code. */
bool binary_address(const struct binary *binary, const struct placement *placement, u64 address,
		    u64 *own);

/* Fills one of @facts for each address, or leaves them all as they are. */
struct error *binary_describe(struct binaries *binaries, struct binary *binary,
			      const u64 *addresses, size_t count, struct code_facts *facts);

/* Calls @add for each frame of each address that has a name, in order, innermost first. */
typedef struct error *(*frame_name_visitor)(void *context, size_t index,
					    const struct frame_name *name);
struct error *binary_name(struct binaries *binaries, struct binary *binary, const u64 *addresses,
			  size_t count, frame_name_visitor add, void *context);

/* Makes its `table`, which has no rules if that fails. Cheap the second time. */
struct error *binary_make_table(struct binaries *binaries, struct binary *binary);

#endif
