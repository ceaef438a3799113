// SPDX-License-Identifier: GPL-2.0-or-later
/* Works out, once for each address in a blob, how to find its caller and which frames it stands for. */
#include "stacks/hotspot/debug_info.h"

/* So much code, on either side of an address, is enough to find the way out. */
#define METHOD_REACH ((u64)2048)
#define STUB_REACH ((u64)16384)
#define MAX_STUBS 2048
#define MAX_STUB_NAME 96

/* HotSpot's StubCodeDesc, which its tables leave out. */
struct stub_desc {
	u64 next, group, name, start, end;
};

struct code_window {
	const struct debug_info *debug;
	size_t start; /* in the blob's code */
};

static bool window_describes(const void *context, size_t offset)
{
	const struct code_window *window = context;

	return debug_info_describes(window->debug, window->start + offset);
}

/* A direct call, or one through a register. */
static bool ends_with_call(struct slice code)
{
	return jvm_field(code, code.len - 5, 1) == 0xe8 ||
	       (jvm_field(code, code.len - 2, 2) & 0xf8ff) == 0xd0ff;
}

static void read_rule(struct jvm *jvm, const struct code_blob *blob, u64 pc, struct code_site *site)
{
	bool is_compiled = blob->kind == BLOB_COMPILED;
	struct jvm_range all = blob->header.code;
	u64 reach = is_compiled ? METHOD_REACH : STUB_REACH;
	u64 start = pc - min(pc - all.start, reach), end = pc + min(all.end - pc, reach);
	AUTO_FREE char *copy = jvm_read_range(&jvm->memory, start, end, end - start);
	struct code_window window = { .debug = blob->debug, .start = start - all.start };
	struct frame_code code = { .code = { .at = copy, .len = end - start },
				   .before = start - all.start,
				   .after = all.end - end,
				   .frame_size = is_compiled ? blob->header.frame_size : 0,
				   .is_described = window_describes,
				   .context = &window };

	if (!copy)
		return;
	site->follows_call = ends_with_call((struct slice){ .at = copy, .len = pc - start });
	site->rule = frame_rule_find(&code, pc - start);
}

/* Intrinsics, such as the copying of arrays, have names. Other stubs are the JVM's plumbing. */
static struct runtime_frame name_stub(struct jvm *jvm, const struct code_blob *blob, u64 pc)
{
	struct runtime_frame frame = { .source = "", .language = NSD_LANGUAGE_JAVA };
	struct stub_desc stub = { 0 };
	char name[MAX_STUB_NAME] = "";

	if (blob->kind == BLOB_STUB && blob->header.frame_size <= 0 && jvm->symbols[JVM_STUB_LIST])
		stub.next = jvm_read_word(&jvm->memory, jvm->symbols[JVM_STUB_LIST]);
	for (size_t i = 0; i < MAX_STUBS && stub.next && !name[0]; i++) {
		jvm_read(&jvm->memory, stub.next, &stub, sizeof(stub));
		if (pc >= stub.start && pc < stub.end)
			jvm_read_text(&jvm->memory, stub.name, name, sizeof(name));
	}
	if (name[0] && strcmp(name, "call_stub"))
		frame.function = jvm_keep_text(jvm, name);
	frame.id = frame.function ? runtime_frame_id(&frame) : pc | NSD_CHAIN_INTERNAL;
	return frame;
}

static bool find_scopes(struct jvm *jvm, struct code_blob *blob, u64 pc, bool is_return,
			struct code_site *site, struct scope_chain *chain)
{
	size_t offset = pc - blob->header.code.start;

	if (blob->kind != BLOB_COMPILED) {
		chain->count = 1;
		chain->scopes[0] =
			(struct inlined_scope){ .method = blob->header.method, .bci = BCI_UNKNOWN };
		return true;
	}
	blob->debug = blob->debug ?: debug_info_read(jvm, &blob->header);
	if (!blob->debug)
		return false;
	site->has_scope = is_return && debug_info_describes(blob->debug, offset);
	return site->has_scope ?
		       debug_info_scopes_at(jvm, blob->debug, offset, chain) :
		       debug_info_scopes_near(jvm, blob->debug, offset - is_return, chain);
}

static bool name_frames(struct jvm *jvm, const struct code_blob *blob, u64 pc,
			const struct scope_chain *chain, struct code_site *site)
{
	/* What DebugNonSafepoints adds is approximate too. */
	u16 flags = blob->kind != BLOB_COMPILED || site->has_scope ? 0 : NSD_FRAME_INFERRED;
	struct runtime_frame *frames = site->frames;

	if (blob->kind > BLOB_NATIVE) {
		frames[0] = name_stub(jvm, blob, pc);
		return true;
	}
	for (size_t i = 0; i < chain->count; i++) {
		const struct java_method *method = jvm_find_method(jvm, chain->scopes[i].method);

		if (!method)
			return false;
		frames[chain->count - 1 - i] = method_frame(method, chain->scopes[i].bci,
							    flags | (i ? NSD_FRAME_INLINED : 0));
	}
	return true;
}

static struct code_site *read_site(struct jvm *jvm, struct code_blob *blob, u64 pc, bool is_return)
{
	struct code_site fixed = { 0 }, *site;
	struct scope_chain chain;

	if (!find_scopes(jvm, blob, pc, is_return, &fixed, &chain))
		return NULL;
	if (is_return && blob->header.frame_size > 0 &&
	    (fixed.has_scope || blob->kind != BLOB_COMPILED))
		fixed.rule = frame_rule_of_size(blob->header.frame_size);
	else if (blob->kind != BLOB_ADAPTER && blob->kind != BLOB_DEOPTIMIZER)
		read_rule(jvm, blob, pc, &fixed);
	fixed.count = (u32)chain.count;
	site = malloc(sizeof(fixed) + chain.count * sizeof(*site->frames));
	if (!site)
		return NULL;
	*site = fixed;
	if (name_frames(jvm, blob, pc, &chain, site) && !jvm->memory.failed)
		return site;
	free(site);
	return NULL;
}

/* Whether what was just read of @blob and its methods is what the sample ran. */
static bool is_proven(struct jvm *jvm, struct code_blob *blob)
{
	if (jvm_check_blob(jvm, blob) && jvm_observe(jvm) &&
	    (blob->kind > BLOB_NATIVE || jvm->time >= jvm->freed_classes.since))
		return true;
	debug_info_destroy(blob->debug);
	blob->debug = NULL;
	jvm->unproven = true;
	return false;
}

const struct code_site *jvm_find_site(struct jvm *jvm, struct code_blob *blob, u64 pc,
				      bool is_return)
{
	u64 key = pc * 2 + is_return;
	struct code_site *site = table_get_ptr(&blob->sites, key);

	if (site)
		return site;
	site = read_site(jvm, blob, pc, is_return);
	jvm->memory.failed = false;
	if (!is_proven(jvm, blob) || !site || !table_put_ptr(&blob->sites, key, site)) {
		free(site);
		return NULL;
	}
	jvm->cached += 2 * sizeof(*site) + site->count * sizeof(*site->frames);
	return site;
}
