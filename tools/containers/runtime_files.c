// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds a container's name and image in its runtime's files. */
#include <jansson.h>
#include <limits.h>
#include <pwd.h>
#include <string.h>

#include "containers/cgroup_path.h"

/* Never NULL. */
static const char *text_member(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

static bool set_name(struct container_id *container, const char *name)
{
	if (!name || !*name || strlen(name) >= sizeof(container->name))
		return false;
	strcpy(container->name, name);
	return true;
}

/* A part of a name would be another image's. */
static void set_image(struct container_id *container, const char *image)
{
	if (strlen(image) < sizeof(container->image))
		strcpy(container->image, image);
}

/* Not getpwuid(), which may ask a daemon and does not work in a static program. */
static bool find_home(struct storage_reader *reader, u32 uid, char home[CONTAINER_TEXT_MAX])
{
	struct passwd entry, *result = NULL;
	char line[PATH_MAX];
	FILE *file;

	if (!uid || !storage_read_text(reader, "/etc/passwd"))
		return false;
	file = fmemopen(reader->text.data, reader->text.len, "r");
	if (!file)
		return false;
	while (!fgetpwent_r(file, &entry, line, sizeof(line), &result) && entry.pw_uid != uid)
		;
	fclose(file);
	return result &&
	       snprintf(home, CONTAINER_TEXT_MAX, "%s", entry.pw_dir) < CONTAINER_TEXT_MAX;
}

static bool search_store(struct storage_reader *reader, struct container_id *container,
			 const char *store, const char *driver)
{
	const char *id = container->id, *text;
	json_auto_t *metadata = NULL;

	if (!set_name(container, storage_look_up(reader, store, driver, "containers", id, "names")))
		return false;
	/* It is JSON inside a string. */
	text = storage_look_up(reader, store, driver, "containers", id, "metadata");
	metadata = text ? json_loads(text, JSON_DECODE_INT_AS_REAL, NULL) : NULL;
	set_image(container, text_member(metadata, "image-name"));
	return true;
}

static bool search_storage(struct storage_reader *reader, struct container_id *container, u32 uid)
{
	static const char *const drivers[] = { "overlay", "btrfs", "vfs", "zfs" };
	CLEANUP(buf_deinit) struct buf stores = { 0 };
	char home[CONTAINER_TEXT_MAX];

	storage_list(reader, find_home(reader, uid, home) ? home : NULL, &stores);
	storage_for_each(store, &stores)
		for (size_t i = 0; i < ARRAY_SIZE(drivers); i++)
			if (search_store(reader, container, store, drivers[i]))
				return true;
	return false;
}

static bool search_docker_root(struct storage_reader *reader, struct container_id *container,
			       const char *data_root, const char *below)
{
	json_auto_t *config = storage_read_json(reader, "%s%s/containers/%s/config.v2.json",
						data_root, below, container->id);
	const char *name = text_member(config, "Name");

	set_image(container, text_member(json_object_get(config, "Config"), "Image"));
	return *name == '/' && set_name(container, name + 1);
}

static bool search_docker(struct storage_reader *reader, struct container_id *container, u32 uid)
{
	json_auto_t *daemon = storage_read_json(reader, "/etc/docker/daemon.json");
	const char *data_root = text_member(daemon, "data-root");
	char home[CONTAINER_TEXT_MAX];

	return search_docker_root(reader, container, *data_root ? data_root : "/var/lib/docker",
				  "") ||
	       (find_home(reader, uid, home) &&
		search_docker_root(reader, container, home, "/.local/share/docker"));
}

/* Pods of one name can be in several Kubernetes namespaces. A pod's sandbox has no @name. */
static void name_by_pod(struct container_id *container, const char *space, const char *pod,
			const char *name)
{
	snprintf(container->name, sizeof(container->name), "%.63s%s%.253s%s%.63s", space,
		 *space ? "/" : "", pod, *name ? "/" : "", name);
}

/* CRI-O and cri-dockerd call a container k8s_CONTAINER_POD_NAMESPACE_UID_ATTEMPT. */
static void shorten_pod_name(struct container_id *container)
{
	char name[64], pod[254], space[64];
	int end = 0;

	if (sscanf(container->name, "k8s_%63[^_]_%253[^_]_%63[^_]_%*[^_]_%*[0-9]%n", name, pod,
		   space, &end) == 3 &&
	    end && !container->name[end])
		name_by_pod(container, space, pod, strcmp(name, "POD") ? name : "");
}

static bool take_annotations(struct container_id *container, const json_t *annotations)
{
	const char *pod = text_member(annotations, "io.kubernetes.cri.sandbox-name");

	set_image(container, text_member(annotations, "io.kubernetes.cri.image-name"));
	if (!*pod)
		return set_name(container, text_member(annotations, "nerdctl/name"));
	name_by_pod(container, text_member(annotations, "io.kubernetes.cri.sandbox-namespace"), pod,
		    text_member(annotations, "io.kubernetes.cri.container-name"));
	return true;
}

static bool search_containerd(struct storage_reader *reader, struct container_id *container)
{
	static const char *const states[] = { "/run/containerd", "/run/k3s/containerd" };
	static const char *const spaces[] = { "k8s.io", "default" };

	for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(spaces); j++) {
			json_auto_t *config = storage_read_json(
				reader, "%s/io.containerd.runtime.v2.task/%s/%s/config.json",
				states[i], spaces[j], container->id);

			if (config)
				return take_annotations(container,
							json_object_get(config, "annotations"));
		}
	}
	return false;
}

void container_find_name(struct storage_reader *reader, u32 uid, struct container_id *container)
{
	const char *runtime = container->runtime;

	if (container->owner)
		uid = container->owner;
	if (!strcmp(runtime, "podman") || !strcmp(runtime, "cri-o")) {
		search_storage(reader, container, uid);
	} else if (!strcmp(runtime, "docker")) {
		search_docker(reader, container, uid);
	} else if (!strcmp(runtime, "containerd")) {
		search_containerd(reader, container);
	} else if (!strcmp(runtime, "kubernetes")) {
		/* The path did not say which runtime the kubelet uses. */
		if (search_containerd(reader, container))
			container->runtime = "containerd";
		else if (search_storage(reader, container, 0))
			container->runtime = "cri-o";
		else if (search_docker(reader, container, 0))
			container->runtime = "docker";
	}
	if (strcmp(runtime, "podman"))
		shorten_pod_name(container);
}
