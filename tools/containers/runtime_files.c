// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds a container's name and image in its runtime's files. */
#include <jansson.h>
#include <limits.h>
#include <pwd.h>
#include <string.h>

#include "containers/cgroup_path.h"
#include "containers/containerd.h"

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

/* For a daemon that is not running, or that we cannot see. */
static bool search_usual_docker_roots(struct storage_reader *reader, struct container_id *container,
				      u32 uid)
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

/* An id need only be unique in its namespace. Those that users choose are not so beyond it. */
static bool take_id(struct container_id *container, struct containerd_entry *entry)
{
	const char *space = buf_str(&entry->space), *id = buf_str(&entry->id);
	char whole[sizeof(container->id)];

	if (is_hex_id(id) || !strcmp(space, "default"))
		space = "";
	if (snprintf(whole, sizeof(whole), "%s%s%s", space, *space ? "/" : "", id) >=
	    (int)sizeof(whole))
		return false;
	strcpy(container->id, whole);
	container->runtime = "containerd";
	if (!is_hex_id(id))
		set_name(container, id);
	return true;
}

/* By its id, or if that is empty, by @cgroup. */
static bool search_database(struct storage_reader *reader, struct container_id *container,
			    const char *path, const char *cgroup)
{
	CLEANUP(containerd_entry_deinit) struct containerd_entry entry = { 0 };
	AUTO_CLOSE int fd = storage_open(reader, path);
	json_auto_t *spec = NULL;

	if (!(*container->id ? containerd_find_id(fd, container->id, &entry) :
			       containerd_find_cgroup(fd, cgroup, &entry)) ||
	    !take_id(container, &entry))
		return false;
	spec = storage_parse_json(&entry.spec);
	take_annotations(container, json_object_get(spec, "annotations"));
	set_name(container, buf_str(&entry.name));
	if (!*container->image)
		set_image(container, buf_str(&entry.image));
	return true;
}

static bool search_known_daemons(struct storage_reader *reader, struct container_id *container,
				 enum daemon_kind kind, u32 uid, const char *cgroup)
{
	vec_for_each(daemon, &reader->daemons.all)
		if (daemon_serves(daemon, kind, uid) &&
		    (kind == DAEMON_DOCKER ?
			     search_docker_root(reader, container, daemon->state, "") :
			     search_database(reader, container, daemon->state, cgroup)))
			return true;
	return false;
}

static bool search_daemons(struct storage_reader *reader, struct container_id *container,
			   enum daemon_kind kind, u32 uid, const char *cgroup)
{
	return search_known_daemons(reader, container, kind, uid, cgroup) ||
	       (daemon_list_scan(&reader->daemons, reader->root) &&
		search_known_daemons(reader, container, kind, uid, cgroup));
}

static bool search_docker(struct storage_reader *reader, struct container_id *container, u32 uid)
{
	return search_usual_docker_roots(reader, container, uid) ||
	       search_daemons(reader, container, DAEMON_DOCKER, uid, NULL);
}

static bool search_usual_bundles(struct storage_reader *reader, struct container_id *container)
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

static bool search_containerd(struct storage_reader *reader, struct container_id *container,
			      u32 uid)
{
	return search_daemons(reader, container, DAEMON_CONTAINERD, uid, NULL) ||
	       search_usual_bundles(reader, container);
}

/* For a path that does not say which runtime made it. @sharer is who would use podman's storage. */
static bool search_any(struct storage_reader *reader, struct container_id *container, u32 uid,
		       const char *sharer)
{
	if (search_containerd(reader, container, uid))
		container->runtime = "containerd";
	else if (search_storage(reader, container, uid))
		container->runtime = sharer;
	else if (search_docker(reader, container, uid))
		container->runtime = "docker";
	else
		return false;
	return true;
}

void container_find_name(struct storage_reader *reader, u32 uid, struct container_id *container)
{
	const char *runtime = container->runtime;

	if (container->owner)
		uid = container->owner;
	if (!strcmp(runtime, "podman") || !strcmp(runtime, "cri-o"))
		search_storage(reader, container, uid);
	else if (!strcmp(runtime, "docker"))
		search_docker(reader, container, uid);
	else if (!strcmp(runtime, "containerd"))
		search_containerd(reader, container, uid);
	else if (!strcmp(runtime, "kubernetes"))
		search_any(reader, container, 0, "cri-o");
	if (strcmp(runtime, "podman"))
		shorten_pod_name(container);
}

/* With --cgroup-parent, and on ECS, the last part of the path is still the id. */
void container_find_by_cgroup(struct storage_reader *reader, u32 uid, const char *path,
			      struct container_id *container)
{
	const char *last = strrchr(path, '/');

	if (last && is_hex_id(last + 1)) {
		strcpy(container->id, last + 1);
		if (search_any(reader, container, uid, "podman"))
			return;
		*container = (struct container_id){ .runtime = "" };
	}
	search_daemons(reader, container, DAEMON_CONTAINERD, uid, path);
}

void container_find_root(struct storage_reader *reader, s32 monitor, struct container_id *container)
{
	char path[PATH_MAX];

	if (monitor_find_root(reader->root, container->runtime, monitor, path))
		set_image(container, path);
}
