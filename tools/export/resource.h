/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A resource is what a store files a profile under: one run of a container, the rest of the host, or
 * the unknown tasks. docs/fleet.md lists its labels.
 */
#ifndef NSDUMP_EXPORT_RESOURCE_H
#define NSDUMP_EXPORT_RESOURCE_H

#include "profile/profile.h"

/* Pyroscope takes 30 labels for a series, and values of 2,048 bytes. */
#define MOST_EXTRA_LABELS 8
#define LONGEST_LABEL 500 /* before it is made printable, which can make it four times as long */

enum label_names {
	LABELS_OTLP,
	LABELS_PYROSCOPE,
};

struct label {
	const char *key;
	const char *value; /* users' text; not empty */
	bool is_list; /* by OTLP's conventions, of this one value */
};

typedef void (*label_visitor)(void *context, const struct label *label);

/* Equal for the tasks of one resource, and not 0. */
u64 resource_key(const struct model *model, const struct task_state *state);

/*
 * Visits the labels of the task's resource. @extra may be NULL. Each of its texts is KEY=VALUE, which
 * replaces ours of that key or, without a value, removes it. False without memory.
 */
bool resource_visit_labels(const struct model *model, const struct task_state *state,
			   enum label_names names, const struct string_list *extra,
			   label_visitor visit, void *context);

#endif
