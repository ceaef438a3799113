// SPDX-License-Identifier: GPL-2.0-or-later
/* Saves what a root is made of, for finding its files after the fact. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "record/mountinfo.h"
#include "record/roots.h"
#include "symbols/open.h"

#define MOUNTINFO_LIMIT ((size_t)16 << 20)
#define FLATPAK_INFO_LIMIT ((size_t)1 << 20)
#define FLATPAK_HEAD 4096

struct description {
	struct job job;
	struct store *store;
	struct root *root;
	struct nsd_file file;
	struct nsd_level innermost;
};

static void give_file(int fd, size_t limit, struct job_result *result)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };
	struct error *err;

	if (fd < 0)
		return job_miss_errno(result);
	err = file_read_fd(fd, "", limit, &text);
	if (err) {
		errno = err->code;
		job_miss_errno(result);
	} else {
		job_give(result, text.data, text.len);
	}
	error_free(err);
}

static void read_mountinfo(const struct job_args *args, const char *path, struct job_result *result)
{
	AUTO_CLOSE int fd = mountinfo_open(args);

	if (fd >= 0)
		give_file(fd, MOUNTINFO_LIMIT, result);
	/* A root that has been unmounted sees no mount. */
	if (!result->miss && !result->size)
		job_miss(result, NSD_MISS_GONE, "");
}

static void read_flatpak_info(const struct job_args *args, const char *path,
			      struct job_result *result)
{
	AUTO_CLOSE int fd = open_regular(args->root_fd, path);

	give_file(fd, FLATPAK_INFO_LIMIT, result);
}

static bool find_key(const char *text, const char *group, const char *key, char value[NAME_MAX + 1])
{
	const char *start = strstr(text, group), *line = start ? strstr(start, key) : NULL;
	const char *next_group = start ? strstr(start, "\n[") : NULL;

	return line && (!next_group || line < next_group) &&
	       sscanf(line + strlen(key), "%255[^\n]", value) == 1;
}

/* Without systemd, a flatpak has no cgroup to be known by. */
static void name_flatpak(const struct description *what, int fd)
{
	struct nsd_container rec = { .ns_start_time = what->innermost.ns_start_time,
				     .ns_inum = what->innermost.ns_inum };
	char text[FLATPAK_HEAD + 1] = "", name[NAME_MAX + 1], id[NAME_MAX + 1];
	struct sink *sink = &what->store->sink;

	if (pread(fd, text, FLATPAK_HEAD, 0) <= 0 ||
	    !find_key(text, "[Application]", "\nname=", name) ||
	    !find_key(text, "[Instance]", "\ninstance-id=", id))
		return;
	sink_begin(sink, NSD_CONTAINER);
	rec.runtime = sink_text(sink, "flatpak");
	rec.id = sink_text(sink, id);
	rec.name = sink_text(sink, name);
	sink_end(sink, &rec);
}

static void described(struct job *job, struct job_result *result)
{
	struct description *what = container_of(job, struct description, job);

	store_put_data(what->store, &what->file, result);
	store_put_file(what->store, what->file, job->path, result);
	if (what->file.kind == NSD_FILE_FLATPAK_INFO && result->size && what->innermost.level)
		name_flatpak(what, result->fd);
	/* Another of its processes may last longer. */
	if (result->miss == NSD_MISS_GONE && what->file.kind == NSD_FILE_MOUNTINFO)
		what->root->lacks_mountinfo = true;
	root_assign(&what->root, NULL);
	free(what);
}

static void describe(struct roots *roots, struct root *root, s32 pid,
		     const struct nsd_level *innermost, enum nsd_file_kind kind)
{
	struct description *what = calloc(1, sizeof(*what));
	bool mounts = kind == NSD_FILE_MOUNTINFO;

	if (!what)
		return sink_fail(&roots->store->sink, error_oom());
	what->store = roots->store;
	what->file.file_id = mounts ? root->mountinfo_id : root->flatpak_info_id;
	what->file.kind = kind;
	what->innermost = *innermost;
	root_assign(&what->root, root);
	what->job = (struct job){
		.work = mounts ? read_mountinfo : read_flatpak_info,
		.done = described,
		.args = { -1, root->fd, root->ns_fd, .hash = root->key, .pid = pid },
		.path = mounts ? "/proc/self/mountinfo" : "/.flatpak-info",
		.group = root->key,
	};
	pool_submit(&roots->store->pool, &what->job);
}

void roots_describe(struct roots *roots, struct root *root, s32 pid,
		    const struct nsd_level *innermost)
{
	struct sink *sink = &roots->store->sink;

	if (!root->mountinfo_id) {
		root->mountinfo_id = sink_new_file_id(sink);
		root->lacks_mountinfo = true;
	}
	if (root->lacks_mountinfo)
		describe(roots, root, pid, innermost, NSD_FILE_MOUNTINFO);
	root->lacks_mountinfo = false;
	if (!root->flatpak_info_id && root != roots->own) {
		root->flatpak_info_id = sink_new_file_id(sink);
		describe(roots, root, pid, innermost, NSD_FILE_FLATPAK_INFO);
	}
}
