/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A profile arranged as the page shows it. Things refer to each other, and to earlier ones only. */
#ifndef NSDUMP_EXPORT_HTML_INDEX_H
#define NSDUMP_EXPORT_HTML_INDEX_H

#include "base/intern.h"
#include "export/lifetimes.h"

#define HTML_NONE UINT32_MAX

/*
 * A PID namespace, or a guest of one: a container without a namespace of its own, or a namespace
 * somewhere below it of which only the inode is known.
 */
/* The runs of a container are one place. */
struct html_place {
	const struct pidns *ns, *last_ns; /* of its first and its last run */
	const struct container *container; /* or NULL */
	bool several_ids, several_images; /* its runs had different ones */
	bool guest;
	bool apart; /* no namespace: idle CPUs, unknown tasks, or the root above those and the host */
	u32 inode;
	u32 parent;
	u32 label;
};

/* A task in a place. One that moved between containers is a member of each. */
struct html_member {
	const struct lifetime *life;
	u32 place;
	u32 leader; /* itself, for a main thread */
};

/* The page has the same numbers. */
enum html_kind {
	HTML_PLACE,
	HTML_TASK,
	HTML_USER,
	HTML_KERNEL,
	HTML_UNNAMED,
	HTML_LANGUAGE, /* and on: the first enum nsd_language after the native one */
};

/* What a box of the flame graph says. */
struct html_label {
	u32 name; /* in `names` */
	u32 kind;
	u32 detail; /* the place, or the file's path in `names`; 0 for a task */
};

struct html_node {
	u32 parent, label;
};

struct html_stack {
	u32 member, node;
};

struct html_index {
	const struct profile *profile;
	struct lifetimes lifetimes;
	VEC(struct html_place) places;
	VEC(struct html_member) members;
	struct intern names;
	struct intern labels; /* of struct html_label */
	VEC(struct html_node) nodes; /* the call tree: places, task names, functions */
	VEC(struct html_stack) stacks; /* one for each of the profile's */

	/* Private. */
	u32 top; /* the place above the host, or HTML_NONE */
	struct intern place_keys;
	struct table member_keys, node_keys, function_labels;
	bool failed;
};

/* @index starts as all zeros, and needs html_index_deinit() on failure too. */
struct error *html_index_build(struct html_index *index, const struct profile *profile);
void html_index_deinit(struct html_index *index);

#endif
