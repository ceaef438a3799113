// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/destination.h"

#include <errno.h>
#include <fcntl.h>

#include "base/text.h"

static bool id_from_sudo(const char *name, u64 *id)
{
	const char *text = secure_getenv(name);

	return text && text_parse_u64(text, UINT32_MAX - 1, id);
}

void destination_hand_over(int fd)
{
	u64 uid, gid;

	/* Some file systems have no owners, and the file is of use all the same. */
	if (!geteuid() && id_from_sudo("SUDO_UID", &uid) && id_from_sudo("SUDO_GID", &gid))
		(void)!fchown(fd, (uid_t)uid, (gid_t)gid);
}

static bool is_new_file(const struct output *output)
{
	return output->unnamed || output->temporary;
}

struct error *destination_open(struct destination *destination, const char *path)
{
	struct output *output = &destination->output;
	struct error *err;

	*destination = (struct destination){ .fd = -1 };
	err = output_open(output, path, 0600);
	if (err)
		return err;
	if (isatty(output->fd))
		return error_new(EINVAL, "%s is a terminal; redirect it, or name a file with -o",
				 output->name);
	if (is_new_file(output))
		destination_hand_over(output->fd);
	destination->fd = fcntl(output->fd, F_DUPFD_CLOEXEC, 0);
	return destination->fd < 0 ? error_errno("cannot write %s", output->name) : NULL;
}

struct error *destination_publish(struct destination *destination)
{
	struct output *output = &destination->output;
	AUTO_FREE char *old = NULL;
	struct error *err;
	bool moved;

	if (!is_new_file(output))
		return output_commit(output);
	if (asprintf(&old, "%s.old", output->name) < 0) {
		old = NULL;
		return error_oom();
	}
	moved = !rename(output->name, old);
	if (!moved && errno != ENOENT)
		return error_errno("cannot keep %s as %s", output->name, old);
	err = output_commit(output);
	if (err && moved)
		rename(old, output->name);
	return err;
}

struct error *destination_close(struct destination *destination)
{
	int fd = destination->fd;

	destination->fd = -1;
	return close(fd) ? error_errno("cannot write %s", destination->output.name) : NULL;
}

void destination_deinit(struct destination *destination)
{
	close_fd(&destination->fd);
	output_deinit(&destination->output);
}
