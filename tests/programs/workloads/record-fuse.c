// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: record-fuse DIRECTORY FILE
 *
 * Mounts a file system in which every name is FILE, and serves it until it is killed. It never
 * answers the recorder or its helpers, and prints "stalled" each time it leaves one waiting.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <linux/fuse.h>

#define FILE_NODE 2

static int device, file;
static char data[1 << 20];

static bool is_recorder(unsigned int pid)
{
	static const char wanted[] = "nsdump\0record";
	char text[32];
	ssize_t len;
	int fd;

	snprintf(text, sizeof(text), "/proc/%u/cmdline", pid);
	fd = open(text, O_RDONLY);
	if (fd < 0)
		return false;
	len = read(fd, text, sizeof(wanted));
	close(fd);
	return len == sizeof(wanted) && !memcmp(text, wanted, sizeof(wanted));
}

static void reply(const struct fuse_in_header *in, int error, void *body, size_t size)
{
	struct fuse_out_header out = { sizeof(out) + size, -error, in->unique };

	if (writev(device, (struct iovec[]){ { &out, sizeof(out) }, { body, size } }, 2) < 0)
		warn("reply");
}

static struct fuse_attr attributes(uint64_t node)
{
	return (struct fuse_attr){ .ino = node,
				   .size = lseek(file, 0, SEEK_END),
				   .mode = (node == FILE_NODE ? S_IFREG : S_IFDIR) | 0755,
				   .nlink = 1 };
}

static void answer(const struct fuse_in_header *in)
{
	struct fuse_init_out init = { .major = FUSE_KERNEL_VERSION,
				      .minor = FUSE_KERNEL_MINOR_VERSION };
	struct fuse_entry_out entry = { .nodeid = FILE_NODE, .attr = attributes(FILE_NODE) };
	struct fuse_attr_out attr = { .attr = attributes(in->nodeid) };
	const struct fuse_read_in *read = (const void *)(in + 1);
	struct fuse_open_out opened = { 0 };
	ssize_t size;

	switch (in->opcode) {
	case FUSE_INIT:
		return reply(in, 0, &init, sizeof(init));
	case FUSE_LOOKUP:
		return reply(in, 0, &entry, sizeof(entry));
	case FUSE_GETATTR:
		return reply(in, 0, &attr, sizeof(attr));
	case FUSE_OPEN:
		return reply(in, 0, &opened, sizeof(opened));
	case FUSE_READ:
		size = pread(file, data, read->size, (off_t)read->offset);
		return reply(in, size < 0 ? EIO : 0, data, size < 0 ? 0 : size);
	case FUSE_FORGET:
	case FUSE_BATCH_FORGET:
	case FUSE_INTERRUPT:
		return;
	default:
		return reply(in, ENOSYS, NULL, 0);
	}
}

int main(int argc, char **argv)
{
	static uint64_t request[1 << 17];
	const struct fuse_in_header *in = (const void *)request;
	char options[80];

	device = open("/dev/fuse", O_RDWR);
	file = argc == 3 ? open(argv[2], O_RDONLY) : -1;
	snprintf(options, sizeof(options), "fd=%d,rootmode=40000,user_id=0,group_id=0", device);
	if (device < 0 || file < 0 || mount("stall", argv[1], "fuse", 0, options))
		err(1, "cannot mount");
	while (read(device, request, sizeof(request)) > 0) {
		if (in->opcode != FUSE_INTERRUPT && is_recorder(in->pid))
			dprintf(STDOUT_FILENO, "stalled\n");
		else
			answer(in);
	}
	return 0;
}
