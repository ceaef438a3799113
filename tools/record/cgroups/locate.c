// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/cgroups/locate.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <linux/nsfs.h>

#include "base/proc_file.h"

/* A walk has a descriptor open for each level, and a container can make as many as it likes. */
#define DEEPEST 32
#define LEAF_LINKS 2

static const char *const controllers[HIERARCHIES] = { NULL, "cpuacct", "cpu", "memory" };

/* Visits the cgroup at @path and those below it, until @visit returns true. */
static bool walk(int parent, const char *path, int depth,
		 bool (*visit)(void *context, int dir, const struct stat *st), void *context)
{
	int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	const struct dirent *entry;
	bool found = false;
	DIR *dir = NULL;
	struct stat st;

	if (fd >= 0 && !fstat(fd, &st)) {
		found = visit(context, fd, &st);
		if (!found && st.st_nlink != LEAF_LINKS && depth < DEEPEST)
			dir = fdopendir(fd);
	}
	if (!dir) {
		close_fd(&fd);
		return found;
	}
	while (!found && (entry = readdir(dir)))
		if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
		    strcmp(entry->d_name, "..") != 0)
			found = walk(fd, entry->d_name, depth + 1, visit, context);
	closedir(dir);
	return found;
}

/* The kernel numbers a hierarchy's inodes in the order of their making. */
static bool note_newest(void *context, int dir, const struct stat *st)
{
	u64 *newest = context;

	*newest = max(*newest, (u64)st->st_ino);
	return false;
}

void cgroup_host_init(struct cgroup_host *host)
{
	const char *mountinfo;

	*host = (struct cgroup_host){ 0 };
	mountinfo = proc_read(AT_FDCWD, "/proc/self/mountinfo", &host->text) ? "" : host->text.data;
	for (int i = 0; i < HIERARCHIES; i++) {
		cgroup_mount_init(&host->mounts[i], mountinfo, controllers[i]);
		walk(host->mounts[i].fd, ".", 0, note_newest, &host->newest[i]);
		host->newest[i] = host->newest[i] ?: UINT64_MAX;
	}
	buf_deinit(&host->text);
	place_reader_init(&host->places);
}

void cgroup_host_deinit(struct cgroup_host *host)
{
	for (int i = 0; i < HIERARCHIES; i++)
		cgroup_mount_deinit(&host->mounts[i]);
	place_reader_deinit(&host->places);
	buf_deinit(&host->text);
}

struct process_search {
	const struct container_lead *except; /* those of its namespace are passed over; or NULL */
	s32 found;
};

/* One that has ended is no outsider, and one that we may not look at is. */
static bool is_outsider(const struct container_lead *lead, s32 pid)
{
	AUTO_CLOSE int ns = -1;
	struct stat st;
	char path[32];

	if (!pid || pid == lead->launcher)
		return !pid;
	snprintf(path, sizeof(path), "/proc/%d/ns/pid", pid);
	ns = open(path, O_RDONLY | O_CLOEXEC);
	if (ns < 0)
		return errno != ENOENT && errno != ESRCH;
	while (ns >= 0 && !fstat(ns, &st) && st.st_ino != lead->ns_inum) {
		int parent = ioctl(ns, NS_GET_PARENT);

		close(ns);
		ns = parent;
	}
	return ns < 0;
}

static bool find_process(void *context, int dir, const struct stat *st)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };
	struct process_search *search = context;
	char *end;

	if (proc_read(dir, "cgroup.procs", &text))
		return false;
	for (char *line = text.data;; line = end) {
		s32 pid = (s32)strtol(line, &end, 10);

		if (end == line)
			return false;
		if (search->except ? is_outsider(search->except, pid) : pid) {
			search->found = pid;
			return true;
		}
	}
}

s32 cgroup_any_process(int dir)
{
	struct process_search search = { 0 };

	walk(dir, ".", 0, find_process, &search);
	return search.found;
}

/* The length of the shortest start of @path that names the container, or -1. */
static ssize_t named_length(const char *path, const char *id)
{
	struct container_id container;
	char start[PATH_MAX];

	for (const char *end = path; *id && *end;) {
		end = strchrnul(end + 1, '/');
		snprintf(start, sizeof(start), "%.*s", (int)(end - path), path);
		if (container_from_cgroup(start, &container) && !strcmp(container.id, id))
			return end - path;
	}
	return -1;
}

/* systemd moves itself to a child of the cgroup that it was given. */
static size_t length_without_init_scope(const char *path)
{
	const char *last = strrchr(path, '/');

	return last && !strcmp(last, "/init.scope") ? (size_t)(last - path) : strlen(path);
}

/* The length of the start of the relative @path that holds the namespace and nothing else, or 0. */
static size_t exclusive_length(int mount, const char *path, const struct container_lead *lead)
{
	struct process_search search = { .except = lead };
	size_t len = length_without_init_scope(path);
	char start[PATH_MAX];

	snprintf(start, sizeof(start), "%.*s", (int)len, path);
	return len > 1 && !walk(mount, start, 0, find_process, &search) ? len : 0;
}

/* Paths are as /proc spells them. */
struct cgroup_search {
	const struct container_lead *lead;
	char by_id[PATH_MAX]; /* of the cgroup that the stream calls the container's, or empty */
};

/* False if @path does not lead to a cgroup of the container's own. */
static bool try_path(const struct cgroup_mount *mount, const struct cgroup_search *search,
		     const char *path, struct cgroup_place *place)
{
	const struct container_lead *lead = search->lead;
	const char *below = cgroup_mount_below(mount, path);
	ssize_t named = named_length(path, lead->id);
	char relative[PATH_MAX];
	struct stat st;
	size_t len = 0;

	if (!below || snprintf(relative, sizeof(relative), ".%s", below) >= PATH_MAX ||
	    fstatat(mount->fd, relative, &st, 0))
		return false;
	if (named >= 0)
		len = 1 + (size_t)max(named - (below - path), (ssize_t)0);
	else if (lead->ns_inum)
		len = exclusive_length(mount->fd, relative, lead);
	else if (!strcmp(path, search->by_id))
		/* If only the module's path has its name, our cgroup namespace lies inside it. */
		len = named_length(lead->path, lead->id) >= 0 ? 1 :
								length_without_init_scope(relative);
	if (!len) {
		place->inner = place->inner ?: strdup(relative);
		return false;
	}
	free(place->inner);
	*place = (struct cgroup_place){ .own = strndup(relative, len),
					.by_namespace = named < 0 && lead->ns_inum };
	if (relative[len])
		place->inner =
			strndup(relative, (size_t)(strchrnul(relative + len + 1, '/') - relative));
	if (place->own && !fstatat(mount->fd, place->own, &st, 0))
		place->inode = st.st_ino;
	return true;
}

static void locate_in(struct cgroup_host *host, enum hierarchy hierarchy,
		      const struct cgroup_search *search, struct cgroup_place *place)
{
	const char *line = cgroup_path_in(buf_str(&host->text), controllers[hierarchy]);
	const struct cgroup_mount *mount = &host->mounts[hierarchy];
	const struct container_lead *lead = search->lead;
	const char *earlier = *search->by_id ? search->by_id : lead->path;
	char path[PATH_MAX];

	if (line) {
		snprintf(path, sizeof(path), "%.*s", (int)strcspn(line, "\n"), line);
		/* Nothing but an id can prove a path that the task has left. */
		if (try_path(mount, search, path, place) || !*lead->id)
			return;
	}
	if (*earlier && (hierarchy == HIERARCHY_UNIFIED || !lead->ns_inum))
		try_path(mount, search, earlier, place);
}

enum hierarchy cgroup_locate(struct cgroup_host *host, const struct container_lead *lead,
			     struct cgroup_place places[HIERARCHIES])
{
	struct nsd_task task = { .tid = lead->tid, .cgroup_id = lead->cgroup_id };
	struct cgroup_search search = { .lead = lead };
	enum hierarchy first = HIERARCHIES;
	char path[32];

	if (!lead->ns_inum && !place_cgroup_path(&host->places, &task, search.by_id))
		*search.by_id = '\0';
	snprintf(path, sizeof(path), "/proc/%d/cgroup", lead->tid);
	if (proc_read(AT_FDCWD, path, &host->text))
		host->text.len = 0;
	for (int i = 0; i < HIERARCHIES; i++) {
		places[i] = (struct cgroup_place){ 0 };
		if (host->mounts[i].fd >= 0)
			locate_in(host, i, &search, &places[i]);
		if (places[i].own && first == HIERARCHIES)
			first = i;
	}
	return first;
}

void cgroup_places_deinit(struct cgroup_place places[HIERARCHIES])
{
	for (int i = 0; i < HIERARCHIES; i++) {
		free(places[i].own);
		free(places[i].inner);
		places[i] = (struct cgroup_place){ 0 };
	}
}

int cgroup_open(const struct cgroup_host *host, const struct cgroup_place places[HIERARCHIES],
		enum hierarchy hierarchy)
{
	const struct cgroup_place *place = &places[hierarchy];
	int dir = place->own ? openat(host->mounts[hierarchy].fd, place->own, O_PATH | O_CLOEXEC) :
			       -1;
	struct stat st;

	if (dir >= 0 && (fstat(dir, &st) || st.st_ino != place->inode))
		close_fd(&dir);
	return dir;
}
