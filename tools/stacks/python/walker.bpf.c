// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs at each sample, and sends the Python frames of the thread that was running. It only reads,
 * and a page that is not in memory fails the read instead of being fetched. With time off the CPU,
 * it also runs as a sampled wait ends, and goes over the threads that are waiting.
 */
#include "ebpf/kernel.bpf.h"
#include "stacks/python/walker.bpf.h"

/* An older process is long since known from the recorder, and its mappings are left alone. */
#define YOUNG_NS 30000000000ULL
/* A walk runs with interrupts off, so whatever a process has in its memory, its work is limited. */
#define STEPS_MAX 8192 /* over threads and frames together */
#define WORK_MAX (512 << 10) /* bytes of code objects that are hashed or sent */
#define WORK_OF_CODE 256 /* what its several reads count as */
#define SEEN_CODES 64
#define HEADER_MAX 256 /* covers the fields of a frame, and of a code object */
#define LINES_HASHED 128

#define OWNED_BY_GENERATOR 1
#define OWNED_BY_C 3 /* and above */
#define CFRAME_PREVIOUS_311 16
#define STRING_COMPACT 0x20
#define STRING_ASCII 0x40
#define REFERENCE_TAGS 3

#ifdef __TARGET_ARCH_x86
#define REGISTERS 20
#define REGISTER_PC 16
#define REGISTERS_SUMMED 0x97fffULL /* all but orig_ax, cs and the flags */
#define THREAD_ID_BELOW 0
#else
#define REGISTERS 33
#define REGISTER_PC 32
#define REGISTERS_SUMMED 0x1ffffffffULL
#define THREAD_ID_BELOW 4096 /* by the size of the C library's struct pthread */
#endif

struct seen_code {
	__u64 time; /* of the walk in which it holds */
	__u64 address, id;
	__s64 first_traceable; /* in bytes */
};

/* All that changes is in here, where the verifier need not follow its values. */
struct walk {
	struct python_interpreter python;
	__u64 registers[REGISTERS];
	__u64 seed, hash;
	__u64 thread_pointer; /* 0 matches any thread */
	__u64 interpreter, thread, cframe, frame; /* those that are next */
	__u64 work;
	struct seen_code seen[SEEN_CODES];
	__u8 frame_bytes[HEADER_MAX + 8], code_bytes[HEADER_MAX + 8];
	struct python_code code;
	__u8 texts[2 * PYTHON_TEXT_MAX + PYTHON_LINES_MAX + 8];
};

struct stack_record {
	struct python_stack head;
	struct python_frame frames[PYTHON_FRAMES_MAX];
};

#define MAP(name, kind, key_type, value_type, count)    \
	struct {                                        \
		__uint(type, BPF_MAP_TYPE_##kind);      \
		__uint(key_size, sizeof(key_type));     \
		__uint(value_size, sizeof(value_type)); \
		__uint(max_entries, count);             \
	} name SEC(".maps")

MAP(settings, ARRAY, __u32, struct python_settings, 1);
/* By the file's size, which is the same in every image and on every file system. */
MAP(files, LRU_HASH, __u64, struct python_interpreter, 1024);
MAP(processes, LRU_HASH, __u32, struct python_interpreter, 8192);
MAP(sent_codes, LRU_HASH, __u64, __u8, 16384);
/* By enum python_occasion, since one can interrupt another. */
MAP(walks, PERCPU_ARRAY, __u32, struct walk, 1);
MAP(stacks, PERCPU_ARRAY, __u32, struct stack_record, 1);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} records SEC(".maps");

struct context {
	struct walk *walk;
	struct stack_record *stack;
	const struct python_settings *settings;
	struct task_struct *other; /* NULL if the thread is the current one */
	bool is_found;
};

#define FIELD(type, bytes, offset) (*(type *)((bytes) + ((offset) & (HEADER_MAX - 1))))
#define PADDED(size) (((size) + 7) & ~7ULL)

/* Clamps in a way that the compiler cannot hide from the verifier. */
static __always_inline __u64 at_most(__u64 value, const __u64 limit)
{
	asm volatile("if %0 <= %1 goto +1; %0 = %1" : "+r"(value) : "i"(limit));
	return value;
}

static __always_inline bool read_bytes(const struct context *context, void *to, __u64 size,
				       __u64 address)
{
	if (context->other)
		return !bpf_copy_from_user_task(to, (__u32)size, (const void *)address,
						context->other, 0);
	return !bpf_probe_read_user(to, (__u32)size, (const void *)address);
}

/* 0 if it cannot be read. */
static __always_inline __u64 read_word(const struct context *context, __u64 address)
{
	__u64 word;

	read_bytes(context, &word, sizeof(word), address);
	return word;
}

/* Takes @python, moved by @bias, for the process's interpreter if its code type is there. */
static __noinline bool try_interpreter(struct context *context,
				       const struct python_interpreter *python, __u64 bias)
{
	struct walk *walk = context->walk;
	__u64 type[PYTHON_TYPE_DEALLOC / 8 + 1];

	if (!read_bytes(context, type, sizeof(type), python->code_type + bias) ||
	    type[PYTHON_TYPE_BASIC_SIZE / 8] != python->layout.code_size ||
	    type[PYTHON_TYPE_DEALLOC / 8] - python->text_start - bias >= python->text_size)
		return false;
	walk->python = *python;
	walk->python.runtime += bias;
	walk->python.code_type += bias;
	walk->python.text_start += bias;
	return true;
}

static __always_inline bool try_process(struct context *context, __u32 pid)
{
	const struct python_interpreter *python = bpf_map_lookup_elem(&processes, &pid);

	return python && try_interpreter(context, python, 0);
}

static __always_inline const struct python_interpreter *interpreter_in(struct file *file)
{
	__u64 size = (__u64)BPF_CORE_READ(file, f_inode, i_size);

	return bpf_map_lookup_elem(&files, &size);
}

static long try_mapping(struct task_struct *task, struct vm_area_struct *vma,
			struct context *context)
{
	const struct python_interpreter *python = interpreter_in(BPF_CORE_READ(vma, vm_file));
	__u64 file_start = vma->vm_start - vma->vm_pgoff * context->settings->page_size;

	context->is_found =
		python && try_interpreter(context, python,
					  file_start + python->text_offset - python->text_start);
	return 0;
}

/* A process that the recorder has not told of: by its program, its parent, or the sampled code. */
static __always_inline bool discover(struct context *context, struct task_struct *task,
				     enum python_occasion occasion)
{
	const struct python_interpreter *python = interpreter_in(BPF_CORE_READ(task, mm, exe_file));
	struct walk *walk = context->walk;

	if (python && try_interpreter(context, python,
				      BPF_CORE_READ(task, mm, start_code) - python->text_start))
		return true;
	if (context->stack->head.time - task->group_leader->start_time > YOUNG_NS)
		return false;
	if (try_process(context, process_id_in(task->real_parent, context->settings->pid_ns)))
		return true;
	/* A thread that waits is not in the interpreter's code. */
	if (occasion == PYTHON_AT_SAMPLE)
		bpf_find_vma(task, walk->registers[REGISTER_PC], try_mapping, context, 0);
	return context->is_found;
}

static __always_inline __u64 mix(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93ULL;
	return hash ^ hash >> 32;
}

static long hash_word(__u32 index, struct context *context)
{
	struct walk *walk = context->walk;
	const __u64 *words = (const __u64 *)&walk->code;

	walk->hash = mix(walk->hash, words[at_most(index, 2 * PYTHON_TEXT_MAX / 8 + LINES_HASHED)]);
	return 0;
}

/* To @at in the texts, followed by zeros. */
static __always_inline bool copy_text(struct context *context, __u64 at, __u64 size, __u64 address,
				      const __u64 limit)
{
	struct walk *walk = context->walk;
	__u8 *to = walk->texts + at_most(at, 2 * PYTHON_TEXT_MAX);

	size = at_most(size, limit);
	*(__u64 *)(to + size) = 0;
	return read_bytes(context, to, size, address);
}

static __noinline bool copy_string(struct context *context, __u64 at, __u64 string,
				   struct python_text *text)
{
	struct walk *walk = context->walk;
	const struct python_layout *layout = &walk->python.layout;
	__u64 head[PYTHON_STRING_STATE / 8 + 1], state, size;

	if (!read_bytes(context, head, sizeof(head), string))
		return false;
	state = head[PYTHON_STRING_STATE / 8];
	text->width = state >> 2 & 7;
	size = head[PYTHON_OBJECT_SIZE / 8] * text->width;
	text->is_cut = size > PYTHON_TEXT_MAX;
	text->size = (__u16)at_most(size, PYTHON_TEXT_MAX);
	return (state & STRING_COMPACT) &&
	       copy_text(context, at, text->size,
			 string +
				 (state & STRING_ASCII ? layout->ascii_data : layout->unicode_data),
			 PYTHON_TEXT_MAX);
}

/* Sets `code.id` for the code object in `code_bytes`, and sends it if it is new. */
static __noinline bool identify_code(struct context *context)
{
	struct walk *walk = context->walk;
	const struct python_layout *layout = &walk->python.layout;
	__u64 lines = FIELD(__u64, walk->code_bytes, layout->code_lines), size, at;
	struct python_code *code = &walk->code;
	const __u8 yes = 1;

	if (!copy_string(context, 0, FIELD(__u64, walk->code_bytes, layout->code_name),
			 &code->name) ||
	    !copy_string(context, PADDED(code->name.size),
			 FIELD(__u64, walk->code_bytes, layout->code_file), &code->file))
		return false;
	at = PADDED(code->name.size) + PADDED(code->file.size);
	code->type = PYTHON_RECORD_CODE;
	code->minor = layout->minor;
	code->first_line = FIELD(__s32, walk->code_bytes, layout->code_first_line);
	/* A table that is in a file, as those of frozen modules are, may not be in memory. */
	if (!read_bytes(context, &size, sizeof(size), lines + PYTHON_OBJECT_SIZE) ||
	    !copy_text(context, at, size, lines + PYTHON_BYTES_DATA, LINES_HASHED))
		code->lines = (struct python_text){ .is_cut = true };
	else
		code->lines = (struct python_text){ .size = (__u16)at_most(size, PYTHON_LINES_MAX),
						    .is_cut = size > PYTHON_LINES_MAX };
	/* The rest of a long table is stood for by its address. */
	code->id = code->lines.size > LINES_HASHED ? lines : 0;
	walk->hash = walk->seed;
	size = sizeof(*code) + at + PADDED(at_most(code->lines.size, LINES_HASHED));
	bpf_loop((__u32)size / 8, hash_word, context, 0);
	walk->work += WORK_OF_CODE + size;
	code->id = walk->hash;
	if (bpf_map_lookup_elem(&sent_codes, &code->id))
		return true;
	if (!copy_text(context, at, code->lines.size, lines + PYTHON_BYTES_DATA, PYTHON_LINES_MAX))
		code->lines = (struct python_text){ .is_cut = true };
	size = at_most(at + PADDED(code->lines.size), sizeof(walk->texts));
	walk->work += size;
	if (bpf_ringbuf_output(&records, code, sizeof(*code) + size, BPF_RB_NO_WAKEUP))
		return false;
	bpf_map_update_elem(&sent_codes, &code->id, &yes, BPF_ANY);
	return true;
}

/* The last frame so far is the outermost of one call of the interpreter's loop. */
static __always_inline void mark_entry(struct stack_record *stack, __u32 entry)
{
	struct python_frame *frame =
		&stack->frames[at_most(stack->head.count - 1ULL, PYTHON_FRAMES_MAX - 1)];

	if (stack->head.count && !frame->entry)
		frame->entry = entry;
}

/* Adds the frame in `frame_bytes`, unless Python's own tracebacks would leave it out. */
static __always_inline bool add_frame(struct context *context)
{
	struct walk *walk = context->walk;
	const struct python_layout *layout = &walk->python.layout;
	__u64 code = FIELD(__u64, walk->frame_bytes, layout->frame_code) & ~REFERENCE_TAGS;
	struct seen_code *seen = &walk->seen[at_most(mix(0, code) % SEEN_CODES, SEEN_CODES - 1)];
	struct stack_record *stack = context->stack;
	__s64 position;

	if (seen->address != code || seen->time != stack->head.time) {
		if (!read_bytes(context, walk->code_bytes, at_most(layout->code_size, HEADER_MAX),
				code) ||
		    FIELD(__u64, walk->code_bytes, PYTHON_OBJECT_TYPE) != walk->python.code_type ||
		    !identify_code(context))
			return false;
		seen->time = stack->head.time;
		seen->address = code;
		seen->id = walk->code.id;
		seen->first_traceable =
			2LL * FIELD(__s32, walk->code_bytes, layout->code_first_traceable);
	}
	if (layout->minor < 11) {
		position = FIELD(__s32, walk->frame_bytes, layout->frame_position);
		position *= layout->minor - 8;
	} else {
		position = (__s64)(FIELD(__u64, walk->frame_bytes, layout->frame_position) - code -
				   layout->code_size);
		if (FIELD(__u8, walk->frame_bytes, layout->frame_owner) != OWNED_BY_GENERATOR &&
		    position < seen->first_traceable)
			return true;
	}
	stack->frames[at_most(stack->head.count++, PYTHON_FRAMES_MAX - 1)] =
		(struct python_frame){ .code = seen->id, .position = (__s32)position };
	return true;
}

/* False if the frame cannot be read, or is none. */
static __always_inline bool step_to_caller(struct context *context)
{
	struct walk *walk = context->walk;
	const struct python_layout *layout = &walk->python.layout;
	__u64 frame = walk->frame;
	__u64 size = layout->minor < 11 ? layout->frame_position + 4 : layout->frame_owner + 1;

	if (!read_bytes(context, walk->frame_bytes, at_most(size, HEADER_MAX), frame))
		return false;
	walk->frame = FIELD(__u64, walk->frame_bytes, layout->frame_previous);
	/* From 3.12 on, each call of the loop links in a frame without code, on its own stack. */
	if (layout->minor >= 12 &&
	    FIELD(__u8, walk->frame_bytes, layout->frame_owner) >= OWNED_BY_C) {
		mark_entry(context->stack, (__u32)frame | 1);
		return true;
	}
	if (!add_frame(context))
		return false;
	if (layout->minor < 11)
		mark_entry(context->stack, PYTHON_ENTRY_UNKNOWN);
	if (layout->minor != 11 || !FIELD(__u8, walk->frame_bytes, layout->frame_owner - 1))
		return true;
	mark_entry(context->stack, (__u32)walk->cframe | 1);
	walk->cframe = read_word(context, walk->cframe + CFRAME_PREVIOUS_311);
	return read_word(context, walk->cframe + layout->cframe_frame) == walk->frame;
}

/*
 * Looks at one of an interpreter's threads. It is told by its pthread_t, since it need not hold the
 * GIL. One that has not started has its creator's, but no frame.
 */
static __always_inline void try_thread(struct context *context)
{
	struct walk *walk = context->walk;
	const struct python_layout *layout = &walk->python.layout;
	__u64 thread = walk->thread;

	if (!walk->thread_pointer ||
	    walk->thread_pointer - read_word(context, thread + layout->thread_id) <=
		    THREAD_ID_BELOW) {
		walk->frame = walk->cframe = read_word(context, thread + layout->thread_frame);
		if (layout->minor == 11 || layout->minor == 12)
			walk->frame = read_word(context, walk->cframe + layout->cframe_frame);
	}
	walk->thread = walk->frame ? 0 : read_word(context, thread + PYTHON_THREAD_NEXT);
}

/* A thread in a subinterpreter has further frames in the older one that called it. */
static long step(__u32 index, struct context *context)
{
	struct python_stack *head = &context->stack->head;
	struct walk *walk = context->walk;

	if (walk->frame && (head->count >= PYTHON_FRAMES_MAX || walk->work > WORK_MAX)) {
		head->end = PYTHON_STACK_CUT;
		return 1;
	}
	if (walk->frame)
		return step_to_caller(context) ? 0 : 1;
	if (walk->thread) {
		try_thread(context);
		return 0;
	}
	if (!walk->interpreter) {
		head->end = PYTHON_STACK_WHOLE;
		return 1;
	}
	walk->thread =
		read_word(context, walk->interpreter + walk->python.layout.interpreter_threads);
	walk->interpreter =
		read_word(context, walk->interpreter + walk->python.layout.interpreter_next);
	return 0;
}

static __always_inline void send_stack(struct context *context, struct task_struct *task)
{
	struct python_stack *head = &context->stack->head;
	struct walk *walk = context->walk;

	head->type = PYTHON_RECORD_STACK;
	head->cpu = context->other ? PYTHON_NO_CPU : bpf_get_smp_processor_id();
	head->runtime = walk->python.runtime;
	head->registers = head->count = 0;
	head->end = PYTHON_STACK_UNREADABLE;
#pragma unroll
	for (int i = 0; i < REGISTERS; i++)
		head->registers += REGISTERS_SUMMED >> i & 1 ? walk->registers[i] : 0;
	walk->seed = context->settings->seed;
	/* On arm64 the kernel only learns of a first thread's pointer when it switches tasks. */
	walk->thread_pointer = thread_pointer(task) ?: task->signal->nr_threads > 1;
	walk->thread = walk->frame = walk->work = 0;
	walk->interpreter =
		read_word(context, walk->python.runtime + walk->python.layout.runtime_interpreters);
	bpf_loop(STEPS_MAX, step, context, 0);
	bpf_ringbuf_output(&records, head,
			   sizeof(*head) + at_most(head->count, PYTHON_FRAMES_MAX) *
						   sizeof(struct python_frame),
			   BPF_RB_NO_WAKEUP);
}

static __always_inline void walk_task(struct task_struct *task, const enum python_occasion occasion)
{
	const __u32 first = 0, index = occasion;
	struct context context = { .walk = bpf_map_lookup_elem(&walks, &index),
				   .stack = bpf_map_lookup_elem(&stacks, &index),
				   .settings = bpf_map_lookup_elem(&settings, &first),
				   .other = occasion == PYTHON_IN_SWEEP ? task : NULL };
	__u32 pid;

	if (!context.walk || !context.stack || !context.settings ||
	    (task->flags & (PF_KTHREAD | PF_IO_WORKER)))
		return;
	context.stack->head.time = bpf_ktime_get_ns();
	context.stack->head.pid = pid = process_id_in(task, context.settings->pid_ns);
	if (!pid || bpf_probe_read_kernel(context.walk->registers, sizeof(context.walk->registers),
					  (const void *)bpf_task_pt_regs(task)))
		return;
	/* Reading would wait for the lock on its mappings. */
	if (occasion == PYTHON_IN_SWEEP &&
	    (!bpf_map_lookup_elem(&processes, &pid) || mappings_are_locked(task)))
		return;
	if (!try_process(&context, pid)) {
		if (occasion == PYTHON_IN_SWEEP || !discover(&context, task, occasion))
			return;
		bpf_map_update_elem(&processes, &pid, &context.walk->python, BPF_ANY);
	}
	send_stack(&context, task);
}

/* Anything but 0 lets the sample be written. */
SEC("perf_event")
int python_sample(void *unused)
{
	walk_task(bpf_get_current_task_btf(), PYTHON_AT_SAMPLE);
	return 1;
}

/* The loader gives it the type of the program that calls it. */
SEC("kprobe")
int python_wait(void *unused)
{
	walk_task(bpf_get_current_task_btf(), PYTHON_AFTER_WAIT);
	return 0;
}

SEC("iter.s/task")
int python_sweep(struct bpf_iter__task *iteration)
{
	struct task_struct *task = iteration->task;

	if (is_half_full(&records))
		return ITERATE_AGAIN;
	if (task)
		walk_task(task, PYTHON_IN_SWEEP);
	return 0;
}
