/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A pod's container is called NAMESPACE/POD/CONTAINER, and its sandbox NAMESPACE/POD. */
#ifndef NSDUMP_MODEL_SCOPE_PODS_H
#define NSDUMP_MODEL_SCOPE_PODS_H

#include "base/slice.h"
#include "model/task.h"

/* The parts of the name that say which. */
enum pod_group {
	GROUP_NONE,
	GROUP_K8S_NAMESPACE,
	GROUP_POD,
	GROUP_MEMBER, /* the last */
	GROUP_NAME, /* all of it, also outside a pod */
};

/* Such as "prod" or "prod/db-0". Empty if the name has no such part, and for NULL. */
struct slice pod_group_name(const struct container *container, enum pod_group group);
/* Stands for that name. 0 if it is empty. */
u64 pod_group_key(const struct container *container, enum pod_group group);

/* Whether its pod is called @text, with or without the namespace. */
bool pod_is_called(const struct container *container, const char *text);
/* Whether it is called @text within its pod. */
bool pod_member_is_called(const struct container *container, const char *text);

#endif
