// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/destination.h"

#include <errno.h>
#include <fcntl.h>

#include "base/magic.h"

#define FLAGS (OUTPUT_PRIVATE | OUTPUT_COMMAND_LINES | OUTPUT_CAPTURE)

static bool is_new_file(const struct output *output)
{
	return output->unnamed || output->temporary;
}

/* The file that takes the place of @old need not be a capture. */
static struct error *check_old(const char *path, const char *old)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char start[MAGIC_SIZE];
	bool is_capture;

	if (fd < 0)
		return NULL;
	is_capture = read(fd, start, sizeof(start)) == MAGIC_SIZE &&
		     capture_has_magic(start, MAGIC_SIZE);
	return error_wrap(output_check_replace(old, is_capture ? OUTPUT_CAPTURE : 0),
			  "cannot keep the earlier %s", path);
}

struct error *destination_open(struct destination *destination, const char *path)
{
	struct output *output = &destination->output;
	struct error *err;

	*destination = (struct destination){ .fd = -1 };
	err = output_open(output, path, FLAGS);
	if (err)
		return err;
	if (isatty(output->fd))
		return error_new(EINVAL, "%s is a terminal; redirect it, or name a file with -o",
				 output->name);
	destination->fd = fcntl(output->fd, F_DUPFD_CLOEXEC, 0);
	if (destination->fd < 0)
		return error_errno("cannot write %s", output->name);
	if (!is_new_file(output))
		return NULL;
	if (asprintf(&destination->old, "%s.old", output->name) < 0) {
		destination->old = NULL;
		return error_oom();
	}
	return check_old(output->name, destination->old);
}

struct error *destination_publish(struct destination *destination)
{
	struct output *output = &destination->output;
	const char *old = destination->old;
	struct error *err;
	bool moved;

	if (!is_new_file(output))
		return output_commit(output);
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
	free(destination->old);
	destination->old = NULL;
}
