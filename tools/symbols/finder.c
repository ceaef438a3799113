// SPDX-License-Identifier: GPL-2.0-or-later
/* The finder's state, and what it knows of each process's view of the files. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>

#include "base/file.h"
#include "live/live.h"
#include "base/hash.h"
#include "capture/record.h"
#include "symbols/finder_internal.h"
#include "base/open.h"

#define MAX_MOUNTINFO_SIZE (16 << 20)

struct error *finder_start(struct finder *finder)
{
	CLEANUP(buf_deinit) struct buf id = { 0 };
	struct error *err = extractor_create(0, &finder->by_id.extractor);

	finder->by_id.options = finder->options;
	error_free(file_read_at(AT_FDCWD, "/proc/sys/kernel/random/boot_id", 64, &id));
	snprintf(finder->boot_id, sizeof(finder->boot_id), "%.36s", buf_str(&id));
	gethostname(finder->hostname, sizeof(finder->hostname) - 1);
	return err ?: id_search_start(&finder->by_id);
}

void finder_deinit(struct finder *finder)
{
	table_for_each(slot, &finder->mounts) {
		mounts_deinit(slot->pointer);
		free(slot->pointer);
	}
	vec_for_each(answer, &finder->answers) {
		found_file_drop_jit(*answer);
		free(*answer);
	}
	vec_deinit(&finder->answers);
	table_deinit(&finder->mounts);
	table_deinit(&finder->by_content);
	intern_deinit(&finder->questions);
	intern_deinit(&finder->views);
	intern_deinit(&finder->text);
	extractor_destroy(finder->by_id.extractor);
	id_search_deinit(&finder->by_id);
	binaries_deinit(&finder->binaries);
	stored_files_deinit(&finder->stored);
}

const char *finder_text(struct finder *finder, const char *fmt, ...)
{
	va_list args;
	const char *kept;
	char *text;
	int len;

	va_start(args, fmt);
	len = vasprintf(&text, fmt, args);
	va_end(args);
	if (len < 0)
		return "out of memory";
	kept = intern_keep(&finder->text, text, strlen(text));
	free(text);
	return kept ?: "out of memory";
}

struct found_file *finder_answer(struct finder *finder, const struct buf *question, bool *is_new)
{
	u32 number = intern_find(&finder->questions, question->data, question->len);
	struct found_file *found;

	*is_new = number == INTERN_NONE;
	if (!*is_new)
		return question->failed ? NULL : finder->answers.at[number];
	found = calloc(1, sizeof(*found));
	if (!found || question->failed || !vec_reserve(&finder->answers, 1) ||
	    intern_add(&finder->questions, question->data, question->len) == INTERN_NONE) {
		free(found);
		return NULL;
	}
	found->origin = found->warning = "";
	finder->answers.at[finder->answers.len++] = found;
	return found;
}

const struct mount_view *finder_add_view(struct finder *finder, const struct nsd_process *rec)
{
	const struct mount_view *kept;
	struct mount_view view;

	memset(&view, 0, sizeof(view));
	view.mnt_ns = rec->mnt_ns;
	view.mountinfo_id = rec->mountinfo_id;
	view.flatpak_info_id = rec->flatpak_info_id;
	view.root = finder_text(finder, "%s", record_text(rec, rec->root));
	view.cgroup = finder_text(finder, "%s", record_text(rec, rec->cgroup));
	kept = intern_keep(&finder->views, &view, sizeof(view));
	if (!rec->pid)
		finder->host = kept;
	return kept;
}

bool finder_same_boot(const struct finder *finder, const struct model *model)
{
	return finder->boot_id[0] && !model->reboots.len &&
	       !strcmp(model->info.boot_id, finder->boot_id);
}

bool finder_same_machine(const struct finder *finder, const struct model *model)
{
	return finder_same_boot(finder, model) || !strcmp(model->info.hostname, finder->hostname);
}

s64 finder_wall_time(const struct finder *finder, const struct model *model, u64 time)
{
	const struct stream_info *info = &model->info;
	struct timespec now;

	time = max(time, info->first_time);
	if (info->flags & NSD_STREAM_HAS_REALTIME)
		return (s64)model_to_clock(model, NSD_CLOCK_REALTIME, time);
	clock_gettime(CLOCK_REALTIME, &now);
	return (s64)((u64)(finder->options->input_written ?: timespec_ns(now)) -
		     (info->last_time - time));
}

static u32 host_mnt_ns(const struct finder *finder, const struct model *model)
{
	if (finder->host)
		return finder->host->mnt_ns;
	return model->root->init ? model->root->init->state->mnt_ns : 0;
}

/* Whether anything suggests that the owner's files are not the host's. */
static bool owner_is_contained(const struct finder *finder, const struct file_owner *owner)
{
	const struct mount_view *view = owner->view;
	u32 host = host_mnt_ns(finder, owner->model);
	u32 own = view && view->mnt_ns ? view->mnt_ns : owner->state->mnt_ns;

	if (view && view->root[0] && strcmp(view->root, "/") != 0)
		return true;
	if (own && host)
		return own != host;
	if (owner->state->pid_ns && owner->model->root->inum &&
	    owner->state->pid_ns != owner->model->root->inum)
		return true;
	return owner->state->task->ns->parent || model_container(owner->model, owner->state);
}

void owner_add_identity(struct buf *buf, const struct finder *finder,
			const struct file_owner *owner)
{
	const void *parts[] = { owner->view, model_container(owner->model, owner->state) };

	if (owner_is_contained(finder, owner))
		buf_add(buf, parts, sizeof(parts));
}

/* A copy, since the store's data has no NUL at its end. */
static const char *stored_text(struct finder *finder, u64 id)
{
	const struct stored_file *file = stored_files_find(&finder->stored, id);

	if (!stored_file_is_whole(file) || file->data.len > MAX_MOUNTINFO_SIZE)
		return "";
	return finder_text(finder, "%.*s", (int)file->data.len, file->data.data);
}

static struct error *build_mounts(struct finder *finder, const struct file_owner *owner,
				  struct mounts *mounts)
{
	static const struct mount_view unknown = { .root = "", .cgroup = "" };
	const struct container *container = model_container(owner->model, owner->state);
	const struct mount_view *view = owner->view ?: &unknown;
	struct mount_facts facts = {
		.mountinfo = stored_text(finder, view->mountinfo_id),
		.host_mountinfo = stored_text(finder, (finder->host ?: &unknown)->mountinfo_id),
		.flatpak_info = stored_text(finder, view->flatpak_info_id),
		.root = view->root,
		.cgroup = view->cgroup,
		.container_id = container ? container->id : "",
		.uid = owner->state->uid,
	};

	return mounts_init(mounts, &facts);
}

struct error *finder_mounts(struct finder *finder, const struct file_owner *owner,
			    const struct mounts **mounts)
{
	CLEANUP(buf_deinit) struct buf identity = { 0 };
	struct mounts *made;
	u64 key;

	*mounts = NULL;
	owner_add_identity(&identity, finder, owner);
	if (!identity.len)
		return identity.failed ? error_oom() : NULL;
	key = hash_bytes(identity.data, identity.len, 0);
	*mounts = table_get_ptr(&finder->mounts, key);
	if (*mounts)
		return NULL;
	made = calloc(1, sizeof(*made));
	if (!made || !table_put_ptr(&finder->mounts, key, made)) {
		free(made);
		return error_oom();
	}
	*mounts = made;
	return build_mounts(finder, owner, made);
}

int finder_open_symfs(const struct finder *finder, const char *path)
{
	const char *symfs = finder->options->symfs;
	AUTO_CLOSE int root = symfs ? open(symfs, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;

	errno = ENOENT;
	return root < 0 ? -1 : open_regular(root, path);
}

struct miss finder_stored_miss(struct finder *finder, const struct model *model,
			       const struct stored_file *file)
{
	static const struct miss misses[] = {
		[NSD_MISS_NONE] = { MISS_NOT_FOUND, "its data in the capture is incomplete" },
		[NSD_MISS_GONE] = { MISS_NOT_FOUND,
				    "it was gone before the recorder could copy it" },
		[NSD_MISS_CHANGED] = { MISS_OTHER_BUILD, "it was rewritten after it was mapped",
				       "while recording, replace files with mv and not cp" },
		[NSD_MISS_DENIED] = { MISS_NOT_FOUND, "the recorder was not allowed to read it" },
		[NSD_MISS_NOT_REGULAR] = { MISS_BAD_FILE, "it is not a regular file" },
		[NSD_MISS_TOO_LARGE] = { MISS_BAD_FILE, "it is too large" },
		[NSD_MISS_MALFORMED] = { MISS_BAD_FILE, "it is malformed" },
		[NSD_MISS_TIMEOUT] = { MISS_BAD_FILE, "copying it took too long" },
		[NSD_MISS_UNFINISHED] = { MISS_NOT_FOUND,
					  "the recording ended before it was copied",
					  "let the recording end by itself, with -d or a command" },
		[NSD_MISS_OVERLOAD] = { MISS_NOT_FOUND,
					"too many files were waiting to be copied" },
		[NSD_MISS_FAILED] = { MISS_NOT_FOUND, "the recorder could not copy it" },
	};
	const struct live_source *live = live_source_of(model->info.source);
	bool could_hold = live == &module_source;
	bool was_root = (live && live->hold) || (model->info.flags & NSD_STREAM_BY_ROOT);
	struct miss miss;

	if (!file || !file->has_outcome)
		return misses[NSD_MISS_UNFINISHED];
	miss = misses[min(file->miss, (u32)NSD_MISS_FAILED)];
	if (file->miss == NSD_MISS_GONE && !could_hold)
		miss.cure = was_root ? "record with the module loaded" :
				       "record as root with the module loaded";
	if (file->miss == NSD_MISS_DENIED && !was_root)
		miss.cure = "record as root";
	if (file->miss && file->detail[0] && strcmp(file->detail, miss.reason) != 0)
		miss.reason = finder_text(finder, "%s (%s)", miss.reason, file->detail);
	return miss;
}
