// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/open.h"
#include "base/text.h"

#define DRAIN_SIZE ((size_t)64 << 10)

struct error *write_all(int fd, const char *name, const void *data, size_t size)
{
	const char *at = data;

	while (size) {
		ssize_t written = write(fd, at, size);

		if (written >= 0) {
			at += written;
			size -= (size_t)written;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			return error_errno("cannot write %s", name);
		}
	}
	return NULL;
}

struct error *output_from_fd(struct output *out, int fd, const char *name)
{
	*out = (struct output){ .fd = fd, .name = strdup(name) };
	return out->name ? NULL : error_oom();
}

/* An unnamed file vanishes by itself however we die. It gets a name on commit. */
static int open_unnamed(const char *path, mode_t mode)
{
	const char *slash = strrchr(path, '/');
	AUTO_FREE char *folder = slash ? strndup(path, (size_t)(slash - path) + 1) : strdup(".");

	if (!folder || access("/proc/self/fd", X_OK))
		return -1;
	return open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
}

/* Gives the output a fresh name beside its own: by linking its open file, or creating one. */
static struct error *name_temporary(struct output *out, mode_t mode)
{
	for (unsigned int attempt = 0;; attempt++) {
		char *name;
		int result;

		if (asprintf(&name, "%s.%d-%u.part", out->name, getpid(), attempt) < 0)
			return error_oom();
		if (out->fd >= 0) {
			result = linkat(AT_FDCWD, FD_LINK(out->fd), AT_FDCWD, name,
					AT_SYMLINK_FOLLOW);
		} else {
			out->fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
			result = out->fd;
		}
		if (result >= 0) {
			out->temporary = name;
			return NULL;
		}
		free(name);
		if (errno != EEXIST)
			return error_errno("cannot create %s", out->name);
	}
}

static struct error *open_in_place(struct output *out, const char *path, unsigned int flags)
{
	*out = (struct output){ .fd = -1, .name = strdup(path), .owns_fd = true };
	if (!out->name)
		return error_oom();
	out->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	return out->fd < 0 ? error_errno("cannot write %s", path) :
			     output_adopt(out->fd, path, flags);
}

/* @old is the file that is there, or NULL. */
static struct error *open_beside(struct output *out, const char *path, const struct stat *old,
				 unsigned int flags)
{
	/* An earlier capture is kept under another name, so the new one takes nothing from it. */
	bool replaces = old && !(flags & OUTPUT_CAPTURE);
	mode_t mode = output_mode(replaces ? OUTPUT_PRIVATE : flags);
	struct error *err;
	struct stat st;

	*out = (struct output){ .fd = -1, .owns_fd = true };
	/* Replace what a symbolic link points at, not the link. */
	if (old && !lstat(path, &st) && S_ISLNK(st.st_mode))
		out->name = realpath(path, NULL);
	else
		out->name = strdup(path);
	if (!out->name)
		return error_errno("cannot create %s", path);
	out->fd = open_unnamed(out->name, mode);
	out->unnamed = out->fd >= 0;
	err = out->unnamed ? NULL : name_temporary(out, mode);
	if (err)
		return err;
	if (replaces)
		return output_own_replacement(out->fd, out->name, old, flags);
	output_own_new(out->fd);
	return NULL;
}

static struct error *open_path(struct output *out, const char *path, unsigned int flags)
{
	struct error *err;
	struct stat st;

	if (stat(path, &st))
		return open_beside(out, path, NULL, flags);
	err = output_check_replace(path, flags);
	if (err)
		return err;
	if (!S_ISREG(st.st_mode) || text_skip_prefix(path, "/dev/fd/"))
		return open_in_place(out, path, flags);
	return open_beside(out, path, &st, flags);
}

struct error *output_open(struct output *out, const char *path, unsigned int flags)
{
	struct error *err;

	*out = (struct output){ .fd = -1 };
	if (!path || !strcmp(path, "-") || !strcmp(path, "/dev/stdout"))
		err = output_adopt(STDOUT_FILENO, "standard output", flags) ?:
			      output_from_fd(out, STDOUT_FILENO, "standard output");
	else
		err = open_path(out, path, flags);
	out->flags = flags;
	if (!err && (flags & OUTPUT_CAPTURE))
		file_mark_being_written(out->fd);
	return err;
}

struct error *output_flush(struct output *out)
{
	size_t len = out->buf.len;

	if (out->buf.failed)
		return error_oom();
	out->buf.len = 0;
	return write_all(out->fd, out->name, out->buf.data, len);
}

struct error *output_drain(struct output *out)
{
	return out->buf.len >= DRAIN_SIZE || out->buf.failed ? output_flush(out) : NULL;
}

struct error *output_commit(struct output *out)
{
	struct error *err = output_flush(out);

	/* A recording may have been given the name meanwhile. */
	if (!err && (out->unnamed || out->temporary))
		err = output_check_replace(out->name, out->flags);
	if (!err && out->unnamed)
		err = name_temporary(out, 0);
	if (err || !out->owns_fd)
		return err;
	out->owns_fd = false;
	if (close(out->fd) || (out->temporary && rename(out->temporary, out->name)))
		return error_errno("cannot write %s", out->name);
	free(out->temporary);
	out->temporary = NULL;
	return NULL;
}

void output_deinit(struct output *out)
{
	if (out->owns_fd)
		close_fd(&out->fd);
	if (out->temporary)
		unlink(out->temporary);
	free(out->temporary);
	free(out->name);
	buf_deinit(&out->buf);
	*out = (struct output){ 0 };
}
