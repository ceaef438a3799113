// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/python/build.h"

#include "base/cursor.h"
#include "base/vec.h"
#include "elf/lookup.h"

#define RELEASE_CANDIDATE 0xc

/* In _Py_DebugOffsets, with which _PyRuntime begins from 3.13 on. */
#define DEBUG_COOKIE "xdebugpy"
#define DEBUG_INTERPRETERS 40
#define DEBUG_INTERPRETER_NEXT 64
#define DEBUG_INTERPRETER_THREADS 72

/* How .eh_frame_hdr begins when it has the usual table: pairs of 32-bit offsets from itself. */
#define USUAL_INDEX "\x01\x1b\x03\x3b"
#define FEWEST_COLD_JUMPS 16

enum {
	CODE_TYPE,
	ANY_VERSION,
	LOOP,
	RUNTIME,
	VERSION,
	FROM_3_9,
	FROM_3_10,
	IF_FREE_THREADED,
	IF_DEBUG,
	EXPORTS,
};

static const char *const export_names[EXPORTS] = {
	[CODE_TYPE] = "PyCode_Type",
	[ANY_VERSION] = "PyEval_EvalFrameEx",
	[LOOP] = "_PyEval_EvalFrameDefault",
	[RUNTIME] = "_PyRuntime",
	[VERSION] = "Py_Version",
	[FROM_3_9] = "PyCMethod_New",
	[FROM_3_10] = "Py_NewRef",
	[IF_FREE_THREADED] = "_Py_DecRefShared",
	[IF_DEBUG] = "_Py_NegativeRefcount",
};

static u64 word_at(const struct elf_file *file, u64 address)
{
	struct slice bytes = elf_loaded_bytes(file, address, sizeof(u64));

	return cursor_u64(&(struct cursor){ .at = bytes.at, .left = bytes.len });
}

/* Finds the executable segment that has the interpreter's loop. */
static void find_text(const struct elf_file *file, u64 loop, struct python_interpreter *interpreter)
{
	GElf_Phdr segment;

	for (size_t i = 0; i < file->nr_segments; i++) {
		if (!gelf_getphdr(file->elf, (int)i, &segment) || segment.p_type != PT_LOAD ||
		    loop - segment.p_vaddr >= segment.p_filesz)
			continue;
		interpreter->text_start = segment.p_vaddr;
		interpreter->text_size = segment.p_filesz;
		interpreter->text_offset = segment.p_offset;
	}
}

/* From the start of the function that has @address up to that of the next. */
static struct python_range function_around(const struct elf_file *file, u64 address)
{
	struct elf_section section;
	struct slice index;
	struct cursor c;
	u64 start = 0;

	if (!elf_file_find(file, ".eh_frame_hdr", &section))
		return (struct python_range){ 0 };
	index = elf_file_contents(file, &section);
	c = (struct cursor){ .at = index.at, .left = index.len };
	cursor_take(&c, 3, sizeof(u32));
	while (c.left && slice_starts(index, USUAL_INDEX)) {
		u64 next = section.header.sh_addr + (u64)(s64)(s32)cursor_u32(&c);

		if (next > address)
			return (struct python_range){ start, start ? next - start : 0 };
		start = next;
		cursor_u32(&c);
	}
	return (struct python_range){ 0 };
}

static int compare_addresses(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

/* On x86-64, GCC's cold part has no dynamic symbol. It is where most far conditional jumps go. */
static struct python_range find_cold_part(const struct elf_file *file,
					  const struct python_build *build)
{
	const struct python_interpreter *python = &build->interpreter;
	struct python_range hot = build->loop[0], cold = { 0 };
	struct slice code = elf_loaded_bytes(file, hot.start, hot.size);
	VEC(u64) targets = { 0 };
	size_t inside = 0;

	for (size_t i = 0; i + 6 <= code.len; i++) {
		u64 target = hot.start + i + 6;
		s32 distance;

		memcpy(&distance, code.at + i + 2, sizeof(distance));
		target += (u64)(s64)distance;
		if (code.at[i] == 0x0f && (code.at[i + 1] & 0xf0) == 0x80 &&
		    target - hot.start >= hot.size &&
		    target - python->text_start < python->text_size && !vec_push(&targets, target))
			break;
	}
	vec_sort(&targets, compare_addresses);
	if (targets.len)
		cold = function_around(file, targets.at[targets.len / 2]);
	vec_for_each(target, &targets)
		inside += *target - cold.start < cold.size;
	vec_deinit(&targets);
	return inside >= FEWEST_COLD_JUMPS ? cold : (struct python_range){ 0 };
}

static bool read_debug_offsets(const struct elf_file *file, struct python_interpreter *python)
{
	python->layout.runtime_interpreters =
		(u16)word_at(file, python->runtime + DEBUG_INTERPRETERS);
	python->layout.interpreter_next =
		(u16)word_at(file, python->runtime + DEBUG_INTERPRETER_NEXT);
	python->layout.interpreter_threads =
		(u16)word_at(file, python->runtime + DEBUG_INTERPRETER_THREADS);
	return slice_is(elf_loaded_bytes(file, python->runtime, strlen(DEBUG_COOKIE)),
			DEBUG_COOKIE);
}

static enum python_obstacle read_layout(const struct elf_file *file,
					const struct elf_export *exports,
					struct python_build *build)
{
	struct python_interpreter *python = &build->interpreter;
	u64 version = exports[VERSION].address ? word_at(file, exports[VERSION].address) : 0;

	build->minor = version			  ? (u8)(version >> 16) :
		       exports[FROM_3_10].address ? 10 :
		       exports[FROM_3_9].address  ? 9 :
						    0;
	if (!python_layout_of(build->minor))
		return build->minor < PYTHON_OLDEST ? PYTHON_TOO_OLD : PYTHON_TOO_NEW;
	if (version && (version >> 4 & 0xf) < RELEASE_CANDIDATE)
		return PYTHON_PRERELEASE;
	if (exports[IF_FREE_THREADED].address)
		return PYTHON_FREE_THREADED;
	if (exports[IF_DEBUG].address)
		return PYTHON_DEBUG;
	python->layout = *python_layout_of(build->minor);
	if (!python->runtime || !python->text_size ||
	    word_at(file, python->code_type + PYTHON_TYPE_BASIC_SIZE) != python->layout.code_size ||
	    (!python->layout.runtime_interpreters && !read_debug_offsets(file, python)))
		return PYTHON_MODIFIED;
	return PYTHON_READABLE;
}

bool python_build_read(const struct elf_file *file, struct python_build *build)
{
	struct elf_export exports[EXPORTS];

	/* Every mapped file comes here, and one name is the quickest to rule it out. */
	elf_find_exports(file, export_names + ANY_VERSION, 1, exports);
	if (!exports->address)
		return false;
	elf_find_exports(file, export_names, EXPORTS, exports);
	if (!exports[LOOP].address)
		exports[LOOP] = exports[ANY_VERSION];
	build->file_size = file->image.len;
	build->loop[0] = (struct python_range){ exports[LOOP].address, exports[LOOP].size };
	build->interpreter.runtime = exports[RUNTIME].address;
	build->interpreter.code_type = exports[CODE_TYPE].address;
	find_text(file, exports[LOOP].address, &build->interpreter);
	if (file->header.e_machine == EM_X86_64)
		build->loop[1] = find_cold_part(file, build);
	build->obstacle = read_layout(file, exports, build);
	return exports[CODE_TYPE].address;
}
