// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/resource.h"

#include "base/text.h"

enum {
	HOST_KEY = 1,
	UNKNOWN_KEY
};

struct labelling {
	enum label_names names;
	const struct string_list *extra;
	label_visitor visit;
	void *context;
	struct buf text;
};

u64 resource_key(const struct model *model, const struct task_state *state)
{
	if (state->task->flags & TASK_UNSEEN)
		return UNKNOWN_KEY;
	return (uintptr_t)model_container(model, state) ?: HOST_KEY;
}

static bool is_replaced(const struct labelling *labelling, const char *key)
{
	vec_for_each(label, labelling->extra) {
		const char *rest = text_skip_prefix(*label, key);

		if (rest && *rest == '=')
			return true;
	}
	return false;
}

static void give(struct labelling *labelling, const char *key, struct slice value)
{
	char text[LONGEST_LABEL + 1];

	if (!value.len)
		return;
	snprintf(text, sizeof(text), "%.*s", (int)min(value.len, sizeof(text)), value.at);
	labelling->visit(labelling->context,
			 &(struct label){ .key = key,
					  .value = text,
					  .is_list = !strcmp(key, "container.image.tags") });
}

/* Either key may be NULL. */
static void put(struct labelling *labelling, const char *otlp, const char *pyroscope,
		struct slice value)
{
	const char *key = labelling->names == LABELS_OTLP ? otlp : pyroscope;

	if (key && !is_replaced(labelling, key))
		give(labelling, key, value);
}

/* Of REGISTRY:PORT/NAME:TAG@DIGEST, OTLP has the name and the tag apart. A folder has no tag. */
static void put_image(struct labelling *labelling, const char *image)
{
	const char *end = *image == '/' ? strchr(image, '\0') : strchrnul(image, '@');
	const char *colon = memrchr(image, ':', (size_t)(end - image));
	bool has_tag = colon && *image != '/' && !memchr(colon, '/', (size_t)(end - colon)) &&
		       !text_skip_prefix(image, "sha256:");

	put(labelling, NULL, "image", slice_of(image));
	put(labelling, "container.image.name", NULL, slice_between(image, has_tag ? colon : end));
	if (has_tag)
		put(labelling, "container.image.tags", NULL, slice_between(colon + 1, end));
}

/* A service outlasts its pods, so its name has no pod's in it. */
static void put_pod(struct labelling *labelling, const struct container *container)
{
	struct slice space = pod_group_name(container, GROUP_K8S_NAMESPACE);
	struct slice pod = pod_group_name(container, GROUP_POD);
	struct slice member = pod_group_name(container, GROUP_MEMBER);

	buf_printf(&labelling->text, "%.*s/%s", (int)space.len, space.at,
		   member.len ? member.at : "sandbox");
	put(labelling, "k8s.namespace.name", "namespace", space);
	put(labelling, "k8s.pod.name", "pod", slice_from(pod, space.len + 1));
	put(labelling, "k8s.container.name", NULL, member);
	put(labelling, "container.name", "container", member);
}

/* Leaves the name of its service in `text`. */
static void put_container(struct labelling *labelling, const struct container *container)
{
	if (pod_group_name(container, GROUP_POD).len) {
		put_pod(labelling, container);
	} else {
		buf_add_str(&labelling->text, *container->name ? container->name : "[unnamed]");
		put(labelling, "container.name", "container", slice_of(container->name));
	}
	put(labelling, "container.id", "container_id", slice_of(container->id));
	put(labelling, "container.runtime.name", "runtime", slice_of(container->runtime));
	put_image(labelling, container->image ?: "");
}

bool resource_visit_labels(const struct model *model, const struct task_state *state,
			   enum label_names names, const struct string_list *extra,
			   label_visitor visit, void *context)
{
	struct labelling labelling = { .names = names,
				       .extra = extra ?: &(struct string_list){ 0 },
				       .visit = visit,
				       .context = context };
	u64 key = resource_key(model, state);
	bool done;

	if (key == HOST_KEY || key == UNKNOWN_KEY)
		buf_add_str(&labelling.text, key == HOST_KEY ? "host" : "[unknown]");
	else
		put_container(&labelling, model_container(model, state));
	put(&labelling, "service.name", "service_name", slice_of(buf_str(&labelling.text)));
	put(&labelling, "host.name", "hostname", slice_of(model->info.hostname));
	vec_for_each(label, labelling.extra) {
		size_t len = strcspn(*label, "=");

		labelling.text.len = 0;
		buf_add(&labelling.text, *label, len);
		give(&labelling, buf_str(&labelling.text), slice_of(*label + len + 1));
	}
	done = !labelling.text.failed;
	buf_deinit(&labelling.text);
	return done;
}
