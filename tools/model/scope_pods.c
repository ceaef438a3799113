// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/scope_pods.h"

#include "base/hash.h"

struct slice pod_group_name(const struct container *container, enum pod_group group)
{
	const char *slash = container ? strchr(container->name, '/') : NULL;
	const char *pod_end = slash ? strchrnul(slash + 1, '/') : NULL;

	if (container && group == GROUP_NAME)
		return slice_of(container->name);
	if (!slash || group == GROUP_NONE)
		return (struct slice){ 0 };
	if (group == GROUP_MEMBER)
		return slice_of(pod_end + !!*pod_end);
	return slice_between(container->name, group == GROUP_POD ? pod_end : slash);
}

u64 pod_group_key(const struct container *container, enum pod_group group)
{
	struct slice name = pod_group_name(container, group);

	return name.len ? hash_bytes(name.at, name.len, 0) ?: 1 : 0;
}

bool pod_is_called(const struct container *container, const char *text)
{
	struct slice pod = pod_group_name(container, GROUP_POD);
	size_t space = pod_group_name(container, GROUP_K8S_NAMESPACE).len;

	return pod.len && (slice_is(pod, text) || slice_is(slice_from(pod, space + 1), text));
}

bool pod_member_is_called(const struct container *container, const char *text)
{
	struct slice member = pod_group_name(container, GROUP_MEMBER);

	return member.len && slice_is(member, text);
}
