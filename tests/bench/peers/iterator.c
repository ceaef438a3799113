// SPDX-License-Identifier: GPL-2.0-only
/* iterator OBJECT [PIN]: loads iterator.bpf.o, and copies what it writes or pins it for later. */
#include <err.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

int main(int argc, char **argv)
{
	static char buffer[64 << 10];
	struct bpf_object *object = argc > 1 ? bpf_object__open(argv[1]) : NULL;
	struct bpf_link *link;
	ssize_t got;
	int fd;

	if (!object || bpf_object__load(object))
		err(1, "cannot load the iterator");
	link = bpf_program__attach_iter(bpf_object__next_program(object, NULL), NULL);
	if (!link)
		err(1, "cannot attach the iterator");
	if (argc > 2)
		return bpf_link__pin(link, argv[2]) != 0;
	fd = bpf_iter_create(bpf_link__fd(link));
	while ((got = read(fd, buffer, sizeof(buffer))) > 0)
		if (write(STDOUT_FILENO, buffer, (size_t)got) != got)
			err(1, "write");
	return got != 0;
}
