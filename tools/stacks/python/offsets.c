// SPDX-License-Identifier: GPL-2.0-or-later
/* The same on x86-64 and arm64. They come from each version's headers. */
#include "stacks/python/build.h"

/* clang-format off */
static const struct python_layout layouts[PYTHON_NEWEST + 1 - PYTHON_OLDEST] = {
	{ .minor = 9, .runtime_interpreters = 32, .interpreter_threads = 8,
	  .thread_id = 176, .thread_frame = 24,
	  .frame_previous = 24, .frame_code = 32, .frame_position = 104,
	  .code_name = 112, .code_file = 104, .code_first_line = 40, .code_lines = 120,
	  .code_size = 176, .ascii_data = 48, .unicode_data = 72 },
	{ .minor = 10, .runtime_interpreters = 32, .interpreter_threads = 8,
	  .thread_id = 176, .thread_frame = 24,
	  .frame_previous = 24, .frame_code = 32, .frame_position = 96,
	  .code_name = 112, .code_file = 104, .code_first_line = 40, .code_lines = 120,
	  .code_size = 176, .ascii_data = 48, .unicode_data = 72 },
	{ .minor = 11, .runtime_interpreters = 40, .interpreter_threads = 16,
	  .thread_id = 152, .thread_frame = 56, .cframe_frame = 8,
	  .frame_previous = 48, .frame_code = 32, .frame_position = 56, .frame_owner = 69,
	  .code_name = 128, .code_file = 112, .code_first_line = 72, .code_lines = 136,
	  .code_first_traceable = 168, .code_size = 184, .ascii_data = 48, .unicode_data = 72 },
	{ .minor = 12, .runtime_interpreters = 40, .interpreter_threads = 72,
	  .thread_id = 136, .thread_frame = 56,
	  .frame_previous = 8, .frame_position = 56, .frame_owner = 70,
	  .code_name = 128, .code_file = 112, .code_first_line = 68, .code_lines = 136,
	  .code_first_traceable = 176, .code_size = 192, .ascii_data = 40, .unicode_data = 56 },
	/* From here on, the file itself tells the offsets in the runtime and the interpreter. */
	{ .minor = 13, .thread_id = 152, .thread_frame = 72,
	  .frame_previous = 8, .frame_position = 56, .frame_owner = 70,
	  .code_name = 128, .code_file = 112, .code_first_line = 68, .code_lines = 136,
	  .code_first_traceable = 184, .code_size = 200, .ascii_data = 40, .unicode_data = 56 },
	{ .minor = 14, .thread_id = 152, .thread_frame = 72,
	  .frame_previous = 8, .frame_position = 56, .frame_owner = 74,
	  .code_name = 128, .code_file = 112, .code_first_line = 68, .code_lines = 136,
	  .code_first_traceable = 192, .code_size = 208, .ascii_data = 40, .unicode_data = 56 },
};
/* clang-format on */

const struct python_layout *python_layout_of(unsigned int minor)
{
	return minor - PYTHON_OLDEST < ARRAY_SIZE(layouts) ? &layouts[minor - PYTHON_OLDEST] : NULL;
}
