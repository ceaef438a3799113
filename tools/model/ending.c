// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/ending.h"

#include <signal.h>
#include <sys/wait.h>

#include "model/internal.h"

void ending_apply(struct task *task, const struct nsd_exit *exit)
{
	struct process *process = task->process;

	if (!exit->seq || (record_task(&exit->header)->flags & NSD_TASK_REDACTED))
		return;
	task->exit_code = exit->exit_code;
	task->flags |= TASK_HAS_EXIT_CODE;
	process->exit_flags |= exit->flags;
	if (!(exit->flags & NSD_EXIT_GROUP_DEAD) && !exit->cpu_time && !exit->peak_memory)
		return;
	/* Of threads that end together, each may tell of the process before it has all the facts. */
	process->has_exit_code = true;
	process->exit_code = exit->exit_code ?: process->exit_code;
	process->cpu_time = max(process->cpu_time, (u64)exit->cpu_time);
	process->peak_memory = max(process->peak_memory, (u64)exit->peak_memory);
}

void task_copy_ending(struct task *task, const struct task *known)
{
	struct process *process = task->process, ours = *process;

	task->ended = known->ended;
	task->exit_code = known->exit_code;
	task->flags |= known->flags & (TASK_END_GUESSED | TASK_HAS_EXIT_CODE);
	if (task == task->leader) {
		*process = *known->process;
		process->parentage = ours.parentage;
		process->cgroup = ours.cgroup;
	}
	process->exit_flags = ours.exit_flags | known->process->exit_flags;
}

static void decode(struct ending *ending, s32 exit_code, u32 flags)
{
	ending->oom = ENDING_OOM_NO;
	if (WIFEXITED(exit_code)) {
		ending->kind = ENDING_EXITED;
		ending->status = WEXITSTATUS(exit_code);
		return;
	}
	ending->kind = ENDING_KILLED;
	ending->signal = WTERMSIG(exit_code);
	ending->core_dumped = WCOREDUMP(exit_code);
	if (ending->signal == SIGKILL && (flags & NSD_EXIT_OOM))
		ending->oom = ENDING_OOM_YES;
	else if (ending->signal == SIGKILL && !(flags & NSD_EXIT_NOT_OOM))
		ending->oom = ENDING_OOM_UNKNOWN;
}

struct ending task_ending(const struct task *task, u64 time)
{
	struct ending ending = { .kind = ENDING_UNKNOWN,
				 .time = task_held_until(task),
				 .oom = ENDING_OOM_UNKNOWN };
	const struct process *process = task->process;

	if (ending.time == TIME_MAX || ending.time > time)
		return (struct ending){ .kind = ENDING_NONE, .time = TIME_MAX };
	if (task != task->leader) {
		ending.guessed = task->flags & TASK_END_GUESSED;
		if (task->flags & TASK_HAS_EXIT_CODE)
			decode(&ending, task->exit_code, process->exit_flags);
		return ending;
	}
	ending.guessed = !process->dead && (task->flags & TASK_END_GUESSED);
	if (process->has_exit_code)
		decode(&ending, process->exit_code, process->exit_flags);
	ending.cpu_time = process->cpu_time;
	/* The kernel keeps one peak through every exec, so a brief job can have its parent's. */
	if (process->peak_memory > process->earlier_peak)
		ending.peak_memory = process->peak_memory;
	else
		ending.peak_memory_bound = process->peak_memory;
	return ending;
}

static void add_signal(struct buf *buf, int signal)
{
	static const char *const names[] = {
		[SIGHUP] = "HUP",   [SIGINT] = "INT",	    [SIGQUIT] = "QUIT", [SIGILL] = "ILL",
		[SIGTRAP] = "TRAP", [SIGABRT] = "ABRT",	    [SIGBUS] = "BUS",	[SIGFPE] = "FPE",
		[SIGKILL] = "KILL", [SIGUSR1] = "USR1",	    [SIGSEGV] = "SEGV", [SIGUSR2] = "USR2",
		[SIGPIPE] = "PIPE", [SIGALRM] = "ALRM",	    [SIGTERM] = "TERM", [SIGXCPU] = "XCPU",
		[SIGXFSZ] = "XFSZ", [SIGVTALRM] = "VTALRM", [SIGPROF] = "PROF", [SIGIO] = "IO",
		[SIGPWR] = "PWR",   [SIGSTKFLT] = "STKFLT", [SIGSYS] = "SYS",
	};

	if ((size_t)signal < ARRAY_SIZE(names) && names[signal])
		buf_printf(buf, "SIG%s", names[signal]);
	else
		buf_printf(buf, "signal %d", signal);
}

void ending_add_text(struct buf *buf, const struct ending *ending)
{
	if (ending->kind == ENDING_UNKNOWN) {
		buf_add_str(buf, "ended");
	} else if (ending->kind == ENDING_EXITED) {
		buf_printf(buf, "exit %d", ending->status);
	} else if (ending->oom == ENDING_OOM_YES) {
		buf_add_str(buf, "killed by the OOM killer");
	} else if (ending->kind == ENDING_KILLED) {
		buf_add_str(buf, "killed by ");
		add_signal(buf, ending->signal);
		if (ending->core_dumped)
			buf_add_str(buf, ", core dumped");
	}
}

void ending_add_duration(struct buf *buf, u64 ns)
{
	unsigned long long seconds = ns / NSEC_PER_SEC;

	if (ns < NSEC_PER_MSEC)
		buf_printf(buf, "%u us", (unsigned int)(ns / 1000));
	else if (ns < 999950 * NSEC_PER_USEC)
		buf_printf(buf, "%.1f ms", (double)ns / NSEC_PER_MSEC);
	else if (seconds < 60)
		buf_printf(buf, "%.2f s", (double)ns / NSEC_PER_SEC);
	else if (seconds < 3600)
		buf_printf(buf, "%llu min %llu s", seconds / 60, seconds % 60);
	else if (seconds < 86400)
		buf_printf(buf, "%llu h %llu min", seconds / 3600, seconds / 60 % 60);
	else
		buf_printf(buf, "%llu d %llu h", seconds / 86400, seconds / 3600 % 24);
}

void ending_add_usage(struct buf *buf, const struct ending *ending)
{
	u64 peak = ending->peak_memory ?: ending->peak_memory_bound;
	double mib = (double)peak / (1 << 20);

	if (ending->cpu_time) {
		ending_add_duration(buf, ending->cpu_time);
		buf_add_str(buf, peak ? " of CPU, " : " of CPU");
	}
	if (peak)
		buf_printf(buf, ending->peak_memory ? "%.1f %s at peak" : "at most %.1f %s",
			   mib < 1024 ? mib : mib / 1024, mib < 1024 ? "MiB" : "GiB");
}

static void add_number(struct json *json, const char *key, bool known, u64 value)
{
	if (known)
		json_u64(json, key, value);
	else
		json_text(json, key, NULL);
}

static void add_flag(struct json *json, const char *key, bool known, bool value)
{
	if (known)
		json_bool(json, key, value);
	else
		json_text(json, key, NULL);
}

void ending_add_json(struct json *json, const struct ending *ending)
{
	add_number(json, "exit_status", ending->kind == ENDING_EXITED, (u64)ending->status);
	add_number(json, "signal", ending->kind == ENDING_KILLED, (u64)ending->signal);
	add_flag(json, "core_dumped", ending->kind != ENDING_UNKNOWN, ending->core_dumped);
	add_flag(json, "oom_killed", ending->oom != ENDING_OOM_UNKNOWN,
		 ending->oom == ENDING_OOM_YES);
	add_number(json, "cpu_time", ending->cpu_time, ending->cpu_time);
	add_number(json, "peak_memory", ending->peak_memory, ending->peak_memory);
	add_number(json, "peak_memory_bound", ending->peak_memory_bound, ending->peak_memory_bound);
}
