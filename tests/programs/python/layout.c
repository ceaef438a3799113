// SPDX-License-Identifier: GPL-2.0-or-later
/* Usage: layout FILE. Prints the offsets by which that CPython is read, as flags for headers.in. */
#include <err.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "elf/elf_file.h"
#include "stacks/python/build.h"

#define PRINT(field) printf("-DOUR_%s=%u\n", #field, build.interpreter.layout.field)

int main(int argc, char **argv)
{
	int fd = argc == 2 ? open(argv[1], O_RDONLY) : -1;
	struct slice image = { .len = (size_t)lseek(fd, 0, SEEK_END) };
	struct python_build build = { 0 };
	struct elf_file file = { 0 };

	image.at = mmap(NULL, image.len, PROT_READ, MAP_PRIVATE, fd, 0);
	elf_version(EV_CURRENT);
	if (image.at == MAP_FAILED || elf_file_open(&file, image) ||
	    !python_build_read(&file, &build) || build.obstacle)
		errx(1, "that is no CPython that can be read");
	elf_file_close(&file);
	PRINT(minor);
	PRINT(runtime_interpreters);
	PRINT(interpreter_next);
	PRINT(interpreter_threads);
	PRINT(thread_id);
	PRINT(thread_frame);
	PRINT(cframe_frame);
	PRINT(frame_previous);
	PRINT(frame_code);
	PRINT(frame_position);
	PRINT(frame_owner);
	PRINT(code_name);
	PRINT(code_file);
	PRINT(code_first_line);
	PRINT(code_lines);
	PRINT(code_first_traceable);
	PRINT(code_size);
	PRINT(ascii_data);
	PRINT(unicode_data);
	return 0;
}
