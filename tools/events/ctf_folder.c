// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/ctf_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

static struct error *occupied(const char *path)
{
	return error_new(EEXIST, "%s: already exists and is not an empty folder; name a new one",
			 path);
}

static struct error *check_empty(const char *path)
{
	DIR *dir = opendir(path);
	const struct dirent *entry;
	bool empty = true;

	if (!dir)
		return errno == ENOTDIR ? occupied(path) : error_errno("cannot open %s", path);
	while (empty && (entry = readdir(dir)))
		empty = !strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..");
	closedir(dir);
	return empty ? NULL : occupied(path);
}

static char *join(const char *folder, const char *name)
{
	char *path;

	return asprintf(&path, "%s/%s", folder, name) < 0 ? NULL : path;
}

struct error *ctf_folder_init(struct ctf_folder *folder, const char *path, unsigned int flags)
{
	struct error *err = NULL;

	*folder = (struct ctf_folder){ .fd = -1, .flags = flags };
	if (!path || !strcmp(path, "-"))
		return error_new(
			EINVAL,
			"a CTF trace is a folder and cannot go to standard output; name one");
	folder->path = strdup(path);
	folder->metadata_path = join(path, "metadata");
	folder->stream_path = join(path, "stream");
	if (!folder->path || !folder->metadata_path || !folder->stream_path)
		return error_oom();
	folder->created = !output_mkdir(path, flags);
	if (!folder->created)
		err = errno == EEXIST ? check_empty(path) : error_errno("cannot create %s", path);
	err = err ?: output_open(&folder->unpublished, folder->stream_path, flags);
	if (err)
		return err;
	/* Publishing closes the output's own descriptor, and the stream goes on growing. */
	folder->fd = fcntl(folder->unpublished.fd, F_DUPFD_CLOEXEC, 3);
	return folder->fd < 0 ? error_errno("cannot write %s", folder->stream_path) : NULL;
}

void ctf_folder_deinit(struct ctf_folder *folder)
{
	close_fd(&folder->fd);
	output_deinit(&folder->unpublished);
	if (folder->created && !folder->published)
		rmdir(folder->path);
	buf_deinit(&folder->metadata);
	free(folder->path);
	free(folder->metadata_path);
	free(folder->stream_path);
}

/* Replaces the file in one step, because a reader may come at any moment. */
static struct error *write_metadata(struct ctf_folder *folder)
{
	CLEANUP(output_deinit) struct output out = { 0 };
	struct error *err;

	if (folder->metadata.failed)
		return error_oom();
	if (folder->metadata_written == folder->metadata.len)
		return NULL;
	err = output_open(&out, folder->metadata_path, folder->flags);
	if (err)
		return err;
	buf_add(&out.buf, folder->metadata.data, folder->metadata.len);
	err = output_commit(&out);
	if (!err)
		folder->metadata_written = folder->metadata.len;
	return err;
}

struct error *ctf_folder_append(struct ctf_folder *folder, const void *packets, size_t size)
{
	struct error *err = folder->published ? write_metadata(folder) : NULL;

	err = err ?: write_all(folder->fd, folder->stream_path, packets, size);
	if (!err)
		folder->size += size;
	/* babeltrace2 reads nothing at all of a stream whose last packet is cut. */
	else if (ftruncate(folder->fd, (off_t)folder->size) || lseek(folder->fd, 0, SEEK_END) < 0)
		err = error_wrap(err, "%s is left damaged", folder->path);
	return err;
}

struct error *ctf_folder_publish(struct ctf_folder *folder)
{
	struct error *err;

	if (folder->published)
		return NULL;
	if (!access(folder->metadata_path, F_OK) || !access(folder->stream_path, F_OK))
		return occupied(folder->path);
	err = write_metadata(folder);
	if (err)
		return err;
	err = output_commit(&folder->unpublished);
	if (err)
		unlink(folder->metadata_path);
	folder->published = !err;
	return err;
}
