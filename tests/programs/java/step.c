// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: step [-l] BURSTS STEPS DELAY_MS DAMAGE JAVA ARGUMENT...
 *
 * Starts a JVM, and once the file "ready" exists, stops its main thread BURSTS times and takes a
 * sample at each of its next STEPS instructions. So even the shortest prologue is met. Each sample is
 * walked DELAY_MS later. Unless DAMAGE is 0, one in so many reads of the JVM gives a wrong byte, and
 * so does the stack.
 *
 * It writes the file "samples": END FRAME:LINE;... ADDRESS CODE. The frames are those
 * of Java, outermost first.
 *
 * -l is for a JVM with -XX:+DebugNonSafepoints. It walks each sample again as if the JVM lacked that
 * flag, and writes the file "leaves": FRAME;... FRAME;... The first stack is from all of the JVM's
 * information. In the second, a frame that is inferred ends with "?".
 */
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/queue.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "base/child.h"
#include "base/host_clock.h"
#include "base/proc_file.h"
#include "base/text.h"
#include "elf/elf_file.h"
#include "stacks/hotspot/hotspot.h"
#include "stacks/hotspot/landmarks.h"

#ifdef __x86_64__
#define STACK_SIZE 16384
#define PUSHF 0x9c

struct stepped_sample {
	STAILQ_ENTRY(stepped_sample) link;
	u64 time;
	struct unwind_state state;
	u8 code[24];
	size_t size;
	char stack[STACK_SIZE];
};

static STAILQ_HEAD(, stepped_sample) samples = STAILQ_HEAD_INITIALIZER(samples);
static pid_t java;
static int memory;
static long damage;
static u64 symbols[RUNTIME_FACTS_SIZE / sizeof(u64)];
static struct jvm *jvm;
static struct jvm *plain; /* it sees only what a JVM describes by default */
static FILE *out, *leaves;

static void spoil(void *bytes, size_t size, long odds)
{
	if (damage && size && random() % odds == 0)
		((char *)bytes)[(size_t)random() % size] ^=
			(char)(random() % 2 ? random() : 1 << random() % 8);
}

static bool read_java(void *context, u64 address, void *to, size_t size)
{
	(void)context;
	if (pread(memory, to, size, (off_t)address) != (ssize_t)size)
		return false;
	spoil(to, size, damage);
	return true;
}

/* Only at a safepoint does a scope, or that of a caller, have the values of its variables. */
static bool is_safepoint(const struct blob_header *header, const struct pc_desc *pc)
{
	u32 values = pc->flags;

	for (u32 place = pc->scope; place && !values;) {
		char copy[32] = "";
		struct cursor bytes = { .at = copy, .left = sizeof(copy) };

		read_java(NULL, header->scopes.start + place, copy, sizeof(copy));
		place = jvm_take_number(jvm, &bytes);
		jvm_take_number(jvm, &bytes);
		jvm_take_number(jvm, &bytes);
		for (int i = 0; i < 3; i++)
			values |= jvm_take_number(jvm, &bytes);
	}
	return values;
}

static bool read_safepoints(void *context, u64 address, void *to, size_t size)
{
	struct pc_desc *pcs = to;

	if (!read_java(context, address, to, size))
		return false;
	table_for_each(slot, &jvm->blobs) {
		const struct blob_header *header = &((struct code_blob *)slot->pointer)->header;
		size_t count = size / sizeof(*pcs), kept = 0;

		if (address != header->pcs.start || address + size != header->pcs.end)
			continue;
		for (size_t i = 0; i < count; i++)
			if (!pcs[i].scope || is_safepoint(header, &pcs[i]))
				pcs[kept++] = pcs[i];
		for (; kept && kept < count; kept++)
			pcs[kept] = pcs[kept - 1];
	}
	return true;
}

static void end_java(void)
{
	kill(java, SIGKILL);
	while (waitpid(-1, NULL, __WALL) > 0)
		;
}

static void find_symbols(void)
{
	CLEANUP(buf_deinit) struct buf maps = { 0 };
	struct elf_file file = { 0 };
	char path[64], *line, *end;
	struct slice image;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/maps", java);
	if (proc_read(AT_FDCWD, path, &maps) || !(end = strstr(maps.data, "/libjvm.so\n")))
		errx(1, "no libjvm.so is mapped");
	*strchr(end, '\n') = 0;
	line = strrchr(maps.data, '\n') + 1;
	fd = open(strchr(line, '/'), O_RDONLY);
	image.len = (size_t)lseek(fd, 0, SEEK_END);
	image.at = mmap(NULL, image.len, PROT_READ, MAP_PRIVATE, fd, 0);
	elf_version(EV_CURRENT);
	if (image.at == MAP_FAILED || elf_file_open(&file, image) ||
	    !hotspot_runtime.recognize(&file, symbols))
		errx(1, "libjvm.so is not recognized");
	elf_file_close(&file);
	for (size_t i = 0; i < JVM_SYMBOLS; i++)
		symbols[i] += symbols[i] ? strtoull(line, NULL, 16) : 0;
}

static void start_over(void)
{
	jvm_destroy(jvm);
	jvm = jvm_create((struct jvm_memory){ .read = read_java }, symbols);
	jvm_observe(jvm);
	if (!leaves)
		return;
	plain = jvm_create((struct jvm_memory){ .read = read_safepoints }, symbols);
	plain->symbols[JVM_DEBUG_NON_SAFEPOINTS] = 0;
	jvm_observe(plain);
}

/* The launcher runs main() in its first new thread. A virtual thread's carrier goes before that. */
static pid_t find_thread(void)
{
	CLEANUP(buf_deinit) struct buf name = { 0 };
	pid_t found = 0;
	char path[64];
	DIR *tasks;

	snprintf(path, sizeof(path), "/proc/%d/task", java);
	tasks = opendir(path);
	for (pid_t tid; tasks && (tid = proc_next_id(tasks));) {
		snprintf(path, sizeof(path), "%d/comm", tid);
		if ((!found && tid != java) ||
		    (!proc_read(dirfd(tasks), path, &name) && strstr(name.data, "ForkJoinPool")))
			found = tid;
	}
	if (!found)
		errx(1, "the JVM has no main thread");
	closedir(tasks);
	return found;
}

static const struct stepped_sample *take_sample(pid_t tid)
{
	struct stepped_sample *sample = malloc(sizeof(*sample));
	struct user_regs_struct r;

	if (!sample || ptrace(PTRACE_GETREGS, tid, 0, &r))
		err(1, "cannot take a sample");
	sample->time = host_now();
	sample->state = (struct unwind_state){
		.pc = r.rip,
		.known = 0xffff,
		.values = { r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9,
			    r.r10, r.r11, r.r12, r.r13, r.r14, r.r15 },
	};
	sample->size = (size_t)max(pread(memory, sample->stack, STACK_SIZE, (off_t)r.rsp), 0L);
	spoil(sample->stack, min(sample->size, (size_t)1024), 2);
	if (pread(memory, sample->code, sizeof(sample->code), (off_t)r.rip) <= 0)
		err(1, "cannot read the JVM");
	STAILQ_INSERT_TAIL(&samples, sample, link);
	return sample;
}

static void walk_sample(const struct stepped_sample *sample)
{
	static const char *const ends[JVM_ENDS] = { "whole",	"native",     "truncated",
						    "unproven", "unreadable", "gone" };
	struct slice stack = { .at = sample->stack, .len = sample->size };
	CLEANUP(buf_deinit) struct buf text = { 0 };
	struct jvm_run run = { .next = sample->state };
	VEC(size_t) starts = { 0 };

	for (u64 above = 0; run.next.pc && above < stack.len;) {
		struct unwind_state from = run.next;
		struct error *refusal =
			jvm_walk(jvm, sample->time, &from, slice_from(stack, above), &run);

		if (refusal && !damage)
			errx(1, "%s", refusal->message);
		error_free(refusal);
		for (size_t i = 0; i < run.count; i++)
			if (run.frames[i].function && vec_push(&starts, text.len))
				buf_printf(&text, "%s:%u%c", run.frames[i].function,
					   run.frames[i].line, 0);
		above = run.next.values[X86_64_SP] - sample->state.values[X86_64_SP];
	}
	/* The JVM's own code calls stubs too, and is not unwound here. */
	if (!run.end && starts.len <= 1 && !strchr(buf_str(&text), '.'))
		run.end = JVM_END_FOREIGN;
	fprintf(out, "%s ", run.next.pc ? "truncated" : ends[run.end]);
	for (size_t i = starts.len; i-- && run.end <= JVM_END_TRUNCATED;)
		fprintf(out, "%s%s", text.data + starts.at[i], i ? ";" : "");
	text.len = 0;
	text_add_hex(&text, sample->code, sizeof(sample->code));
	fprintf(out, " %llx %s\n", sample->state.pc, buf_str(&text));
	vec_deinit(&starts);
}

/* False unless the walk gets to the native code that called Java. */
static bool add_names(struct jvm *reader, const struct stepped_sample *sample, struct buf *text)
{
	const u16 inferred = NSD_FRAME_INLINED | NSD_FRAME_INFERRED;
	struct slice stack = { .at = sample->stack, .len = sample->size };
	const char *before = text->len ? " " : "";
	struct jvm_run run;

	error_free(jvm_walk(reader, sample->time, &sample->state, stack, &run));
	for (size_t i = run.count; i--;) {
		if (!run.frames[i].function)
			continue;
		buf_printf(text, "%s%s%s", before, run.frames[i].function,
			   (run.frames[i].flags & inferred) == inferred ? "?" : "");
		before = ";";
	}
	return run.end == JVM_END_NATIVE && *before == ';';
}

static void compare_leaves(const struct stepped_sample *sample)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };

	if (add_names(jvm, sample, &text) && add_names(plain, sample, &text))
		fprintf(leaves, "%s\n", buf_str(&text));
}

static void walk_until(u64 time)
{
	for (struct stepped_sample *it; (it = STAILQ_FIRST(&samples)) && it->time <= time;) {
		STAILQ_REMOVE_HEAD(&samples, link);
		walk_sample(it);
		if (leaves)
			compare_leaves(it);
		free(it);
	}
}

static _Noreturn void report_end(void)
{
	siginfo_t end = { 0 };

	kill(java, SIGKILL);
	waitid(P_PID, (id_t)java, &end, WEXITED | WNOWAIT);
	errx(1, "the JVM has ended with the %s %d", end.si_code == CLD_EXITED ? "status" : "signal",
	     end.si_status);
}

/* Returns the signal that the thread is to get, which the JVM uses for safepoints, or 0. */
static long await_stop(pid_t tid)
{
	int status;

	if (waitpid(tid, &status, __WALL) != tid || !WIFSTOPPED(status))
		report_end();
	return WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
}

static void take_burst(pid_t tid, long steps)
{
	long pending;

	if (ptrace(PTRACE_SEIZE, tid, 0, 0) || ptrace(PTRACE_INTERRUPT, tid, 0, 0)) {
		if (errno == ESRCH)
			report_end();
		err(1, "cannot trace the JVM");
	}
	for (pending = await_stop(tid); !pending && steps--; pending = await_stop(tid)) {
		/* It would save the flag that makes the CPU step, which the JVM dies of later. */
		if (take_sample(tid)->code[0] == PUSHF)
			break;
		ptrace(PTRACE_SINGLESTEP, tid, 0, 0);
	}
	ptrace(PTRACE_DETACH, tid, 0, pending);
}

int main(int argc, char **argv)
{
	char path[64];
	pid_t tid;

	if (argc > 1 && !strcmp(argv[1], "-l")) {
		leaves = fopen("leaves", "w");
		argc--, argv++;
	}
	if (argc < 6)
		errx(2, "usage: step [-l] BURSTS STEPS DELAY_MS DAMAGE JAVA ARGUMENT...");
	damage = strtol(argv[4], NULL, 10);
	java = child_spawn(&(struct child_program){ .argv = argv + 5 });
	out = fopen("samples", "w");
	if (java < 0 || !out || atexit(end_java))
		err(1, "cannot start");
	while (access("ready", F_OK))
		if (usleep(2000) || waitpid(java, NULL, WNOHANG))
			errx(1, "the JVM has ended");
	snprintf(path, sizeof(path), "/proc/%d/mem", java);
	memory = open(path, O_RDONLY);
	find_symbols();
	tid = find_thread();
	for (long burst = 0; burst < strtol(argv[1], NULL, 10); burst++) {
		/* Damage to what is read only once would otherwise last. */
		if (!burst || (damage && burst % 4 == 0))
			start_over();
		take_burst(tid, strtol(argv[2], NULL, 10));
		usleep(1000 + (useconds_t)(random() % 4000));
		walk_until(host_now() - strtoull(argv[3], NULL, 10) * NSEC_PER_MSEC);
	}
	walk_until(UINT64_MAX);
	jvm_destroy(jvm);
	jvm_destroy(plain);
	return fclose(out) || (leaves && fclose(leaves));
}
#else
int main(void)
{
	errx(1, "Java frames are read only on x86-64");
}
#endif
