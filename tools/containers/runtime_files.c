// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds a container's name in its runtime's files. They are searched for a key, not parsed: they
 * can be large, and every snapshot would pay for loading a JSON library.
 */
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "containers/cgroup_path.h"

#define FILE_LIMIT (16U << 20)
#define SPACE " \t\r\n"

struct search {
	const char *root;
	struct container_id *container;
	struct buf text;
};

/* A user may own the file, so it is looked at before it is opened. */
PRINTF(2, 3) static bool load(struct search *search, const char *fmt, ...)
{
	char path[PATH_MAX];
	int len = snprintf(path, sizeof(path), "%s", search->root);
	AUTO_CLOSE int handle = -1;
	struct error *err;
	struct stat st;
	va_list args;

	va_start(args, fmt);
	vsnprintf(path + len, sizeof(path) - len, fmt, args);
	va_end(args);
	handle = open(path, O_PATH | O_CLOEXEC);
	if (handle < 0 || fstat(handle, &st) || !S_ISREG(st.st_mode) || !st.st_size ||
	    st.st_size > FILE_LIMIT)
		return false;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);
	err = file_read_at(AT_FDCWD, path, FILE_LIMIT, &search->text);
	error_free(err);
	return !err;
}

/* Where the value of the next member called @key starts. In a string the quote would be escaped. */
static const char *find_member(const char *text, const char *key)
{
	size_t len = strlen(key);

	for (const char *at = text; (at = strstr(at, key)); at += len) {
		const char *colon;

		if (at == text || at[-1] != '"' || at[len] != '"')
			continue;
		colon = at + len + 1 + strspn(at + len + 1, SPACE);
		if (*colon == ':')
			return colon + 1 + strspn(colon + 1, SPACE);
	}
	return NULL;
}

/* The string at @value, or the first of a list. No runtime allows a name that needs an escape. */
static bool take_string(const char *value, char text[CONTAINER_TEXT_MAX])
{
	size_t len;

	if (!value)
		return false;
	value += strspn(value, "[" SPACE);
	if (*value++ != '"')
		return false;
	len = strcspn(value, "\"\\");
	if (!len || len >= CONTAINER_TEXT_MAX || value[len] != '"')
		return false;
	memcpy(text, value, len);
	text[len] = '\0';
	return true;
}

static bool search_store(struct search *search, const char *store)
{
	static const char *const lists[] = {
		"overlay-containers/containers.json", "overlay-containers/volatile-containers.json",
		"btrfs-containers/containers.json",   "vfs-containers/containers.json",
		"zfs-containers/containers.json",
	};
	char id[CONTAINER_TEXT_MAX];

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		if (!load(search, "%s/%s", store, lists[i]))
			continue;
		for (const char *at = search->text.data; (at = find_member(at, "id"));) {
			const char *names, *next;

			if (!take_string(at, id) || strcmp(id, search->container->id))
				continue;
			names = find_member(at, "names");
			next = find_member(at, "id");
			return (!next || names < next) &&
			       take_string(names, search->container->name);
		}
	}
	return false;
}

/* Leaves @store as it is unless the loaded storage.conf sets graphroot. */
static void take_graphroot(struct search *search, char store[CONTAINER_TEXT_MAX])
{
	char *rest = search->text.data, *line;

	while ((line = strsep(&rest, "\n")))
		if (sscanf(line, " graphroot = \"%255[^\"]\"", store) == 1)
			return;
}

/* Not getpwuid(), which may ask a daemon and does not work in a static program. */
static bool find_home(struct search *search, u32 uid, char home[CONTAINER_TEXT_MAX])
{
	struct passwd entry, *result = NULL;
	char line[PATH_MAX];
	FILE *file;

	if (!uid || !load(search, "/etc/passwd"))
		return false;
	file = fmemopen(search->text.data, search->text.len, "r");
	if (!file)
		return false;
	while (!fgetpwent_r(file, &entry, line, sizeof(line), &result) && entry.pw_uid != uid)
		;
	fclose(file);
	return result &&
	       snprintf(home, CONTAINER_TEXT_MAX, "%s", entry.pw_dir) < CONTAINER_TEXT_MAX;
}

/* podman and CRI-O share this storage. */
static bool search_storage(struct search *search, u32 uid)
{
	char store[PATH_MAX] = "/var/lib/containers/storage", home[CONTAINER_TEXT_MAX];

	if (find_home(search, uid, home)) {
		snprintf(store, sizeof(store), "%s/.local/share/containers/storage", home);
		if (load(search, "%s/.config/containers/storage.conf", home))
			take_graphroot(search, store);
		if (search_store(search, store))
			return true;
		strcpy(store, "/var/lib/containers/storage");
	}
	if (load(search, "/etc/containers/storage.conf"))
		take_graphroot(search, store);
	return search_store(search, store);
}

static bool search_docker_root(struct search *search, const char *data_root, const char *below)
{
	char name[CONTAINER_TEXT_MAX];

	if (!load(search, "%s%s/containers/%s/config.v2.json", data_root, below,
		  search->container->id))
		return false;
	/* Volumes have a Name too, but only the container's starts with a slash. */
	for (const char *at = search->text.data; (at = find_member(at, "Name"));) {
		if (take_string(at, name) && name[0] == '/') {
			strcpy(search->container->name, name + 1);
			return true;
		}
	}
	return false;
}

static bool search_docker(struct search *search, u32 uid)
{
	char data_root[CONTAINER_TEXT_MAX] = "/var/lib/docker", home[CONTAINER_TEXT_MAX];

	if (load(search, "/etc/docker/daemon.json"))
		take_string(find_member(search->text.data, "data-root"), data_root);
	return search_docker_root(search, data_root, "") ||
	       (find_home(search, uid, home) &&
		search_docker_root(search, home, "/.local/share/docker"));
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

static bool take_annotations(struct search *search)
{
	char space[CONTAINER_TEXT_MAX] = "", pod[CONTAINER_TEXT_MAX], name[CONTAINER_TEXT_MAX] = "";
	const char *text = search->text.data;

	if (!take_string(find_member(text, "io.kubernetes.cri.sandbox-name"), pod))
		return take_string(find_member(text, "nerdctl/name"), search->container->name);
	take_string(find_member(text, "io.kubernetes.cri.sandbox-namespace"), space);
	take_string(find_member(text, "io.kubernetes.cri.container-name"), name);
	name_by_pod(search->container, space, pod, name);
	return true;
}

static bool search_containerd(struct search *search)
{
	static const char *const states[] = { "/run/containerd", "/run/k3s/containerd" };
	static const char *const spaces[] = { "k8s.io", "default" };

	for (size_t i = 0; i < ARRAY_SIZE(states); i++)
		for (size_t j = 0; j < ARRAY_SIZE(spaces); j++)
			if (load(search, "%s/io.containerd.runtime.v2.task/%s/%s/config.json",
				 states[i], spaces[j], search->container->id))
				return take_annotations(search);
	return false;
}

void container_find_name(const char *root, u32 uid, struct container_id *container)
{
	struct search search = { .root = root, .container = container };
	const char *runtime = container->runtime;

	if (container->owner)
		uid = container->owner;
	if (!strcmp(runtime, "podman") || !strcmp(runtime, "cri-o")) {
		search_storage(&search, uid);
	} else if (!strcmp(runtime, "docker")) {
		search_docker(&search, uid);
	} else if (!strcmp(runtime, "containerd")) {
		search_containerd(&search);
	} else if (!strcmp(runtime, "kubernetes")) {
		/* The path did not say which runtime the kubelet uses. */
		if (search_containerd(&search))
			container->runtime = "containerd";
		else if (search_storage(&search, 0))
			container->runtime = "cri-o";
		else if (search_docker(&search, 0))
			container->runtime = "docker";
	}
	if (strcmp(runtime, "podman"))
		shorten_pod_name(container);
	buf_deinit(&search.text);
}
