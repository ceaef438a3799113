// SPDX-License-Identifier: GPL-2.0-or-later
/* The life of `nsdump record` as a process: signals, its command, readiness and its last line. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "cmd/common/journal_summary.h"
#include "cmd/nsdump/record.h"
#include "record/capture_file.h"
#include "record/destination.h"
#include "record/headroom.h"
#include "record/journal/drain.h"
#include "record/recorder.h"
#include "base/child.h"
#include "base/host_clock.h"

#define READY_LINE "ready\n"
#define SPARE_DESCRIPTORS 256
#define SIGNALLED 128
/* To repack the last segment and sync it takes longer than a stop otherwise may. */
#define JOURNAL_PATIENCE_MS 5000

struct run {
	struct record_request *request;
	struct destination destination;
	struct journal_folder journal; /* instead of that */
	struct output ready;
	struct capture_file file;
	struct recorder *recorder;
	struct rlimit files_limit; /* this and the mask are as we found them */
	sigset_t mask;
	int signals;
	pid_t command; /* 0 once it has ended */
	int command_status; /* as a shell gives it */
	VEC(int) watched; /* pidfds of the processes of -p that are still running */
	u64 stop_at;
	bool started;
	bool interrupted;
};

/* Nobody may be reading, and a full pipe must not hold up the recording. */
static bool can_tell(void)
{
	struct pollfd fd = { .fd = STDERR_FILENO, .events = POLLOUT };

	return poll(&fd, 1, 0) > 0;
}

static void tell(const char *note)
{
	if (can_tell())
		cli_warn("%s", note);
}

static void prepare_descriptors(struct run *run)
{
	struct rlimit raised;
	int fd;

	/* Or the capture would take a closed descriptor's number, and get our messages. */
	while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
		;
	close_fd(&fd);
	if (run->request->ready_fd > STDERR_FILENO)
		fcntl(run->request->ready_fd, F_SETFD, FD_CLOEXEC);
	getrlimit(RLIMIT_NOFILE, &run->files_limit);
	raised = (struct rlimit){ .rlim_cur = run->files_limit.rlim_max,
				  .rlim_max = run->files_limit.rlim_max };
	setrlimit(RLIMIT_NOFILE, &raised);
}

/* Two events for each CPU, twice over for a user's own tasks, and the helpers. */
static void tell_of_few_descriptors(rlim_t limit)
{
	rlim_t enough = 4 * (rlim_t)sysconf(_SC_NPROCESSORS_CONF) + SPARE_DESCRIPTORS;

	if (limit < enough && can_tell())
		cli_warn(
			"only %llu files may be open, so frames may go unnamed; raise 'ulimit -n' to %llu",
			(u64)limit, (u64)enough);
}

static struct error *watch_signals(struct run *run)
{
	sigset_t handled;

	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&handled);
	sigaddset(&handled, SIGINT);
	sigaddset(&handled, SIGTERM);
	sigaddset(&handled, SIGCHLD);
	sigaddset(&handled, SIGPIPE);
	/* A blocked signal arrives even if it is ignored, and nohup must keep working. */
	if (signal(SIGHUP, SIG_IGN) != SIG_IGN) {
		signal(SIGHUP, SIG_DFL);
		sigaddset(&handled, SIGHUP);
	}
	sigprocmask(SIG_BLOCK, &handled, &run->mask);
	run->signals = signalfd(-1, &handled, SFD_NONBLOCK | SFD_CLOEXEC);
	return run->signals < 0 ? error_errno("cannot watch for signals") : NULL;
}

static struct error *watch_processes(struct run *run)
{
	vec_for_each(pid, &run->request->options.processes->pids) {
		int fd = pidfd_open(*pid, 0);

		if (fd < 0 && (errno == ESRCH || errno == EINVAL || errno == ENOENT))
			return error_new(ESRCH,
					 "no process has the pid %d here; see: nsdump who %d", *pid,
					 *pid);
		if (fd < 0)
			return error_errno("cannot watch process %d", *pid);
		if (!vec_push(&run->watched, fd)) {
			close(fd);
			return error_oom();
		}
	}
	return NULL;
}

/* Whether the last of them has just ended. */
static bool processes_ended(struct run *run)
{
	while (run->watched.len) {
		struct pollfd last = { .fd = run->watched.at[run->watched.len - 1],
				       .events = POLLIN };

		if (poll(&last, 1, 0) <= 0)
			break;
		close(last.fd);
		if (!--run->watched.len)
			return true;
	}
	return false;
}

static struct error *start_command(struct run *run)
{
	struct child_program program = { .argv = run->request->command, .mask = &run->mask };
	struct rlimit raised;

	if (run->destination.output.fd == STDOUT_FILENO)
		program.output = STDERR_FILENO;
	prlimit(0, RLIMIT_NOFILE, &run->files_limit, &raised);
	run->command = child_spawn(&program);
	setrlimit(RLIMIT_NOFILE, &raised);
	if (run->command > 0 && run->request->only_command)
		recorder_add_process(run->recorder, run->command);
	if (run->command > 0)
		return NULL;
	run->command = 0;
	return error_errno("cannot run %s", program.argv[0]);
}

/* One that an earlier run left would announce this one too soon. */
static struct error *prepare_ready_file(struct run *run)
{
	const char *path = run->request->ready_file;
	struct error *err;
	struct stat st;

	if (!lstat(path, &st) && S_ISREG(st.st_mode)) {
		if (st.st_size > (off_t)strlen(READY_LINE))
			return error_new(EEXIST,
					 "%s holds other data; give --ready-file a new name", path);
		err = output_check_replace(path, 0);
		if (err)
			return err;
		unlink(path);
	}
	err = output_open(&run->ready, path, 0);
	buf_add_str(&run->ready.buf, READY_LINE);
	return err;
}

/* systemd's readiness protocol: see sd_notify(3). */
static void notify_service_manager(void)
{
	static const char message[] = "READY=1";
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const char *path = getenv("NOTIFY_SOCKET");
	AUTO_CLOSE int fd = -1;

	if (!path || strlen(path) >= sizeof(address.sun_path))
		return;
	memcpy(address.sun_path, path, strlen(path));
	if (*path == '@')
		address.sun_path[0] = '\0';
	fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	sendto(fd, message, strlen(message), MSG_DONTWAIT | MSG_NOSIGNAL, (const void *)&address,
	       (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path)));
}

/* Whatever can fail comes before the earlier capture is touched. */
static struct error *announce(struct run *run)
{
	struct record_request *request = run->request;
	struct error *err = request->command ? start_command(run) : NULL;

	if (!err && !request->journal.path)
		err = destination_publish(&run->destination) ?:
							       destination_close(&run->destination);
	if (err)
		return err;
	run->started = true;
	run->stop_at = request->duration ? host_now() + request->duration : UINT64_MAX;
	if (request->ready_fd >= 0) {
		/* If its reader has gone, there is nobody to tell. */
		error_free(write_all(request->ready_fd, "", READY_LINE, strlen(READY_LINE)));
		if (request->ready_fd > STDERR_FILENO)
			close_fd(&request->ready_fd);
	}
	if (request->journal.path)
		notify_service_manager();
	if (!request->command && !request->duration && isatty(STDERR_FILENO))
		tell("recording; press Ctrl-C to stop");
	return request->ready_file ? output_commit(&run->ready) : NULL;
}

static void reap(struct run *run)
{
	char note[256];
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
		if (pid != run->command)
			continue;
		run->command = 0;
		run->command_status =
			WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
		snprintf(note, sizeof(note), "%s %s %d", run->request->command[0],
			 WIFEXITED(status) ? "exited with status" : "was ended by signal",
			 WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
		if (status && !run->interrupted &&
		    recorder_phase(run->recorder) == RECORDER_RUNNING)
			tell(note);
		recorder_stop(run->recorder, false);
	}
}

static struct error *take_signals(struct run *run)
{
	struct signalfd_siginfo info;

	while (read(run->signals, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD) {
			reap(run);
		} else if (info.ssi_signo != SIGPIPE &&
			   (info.ssi_signo != SIGHUP || !run->request->journal.path)) {
			if (!run->started)
				return error_new(EINTR, "interrupted before the recording began");
			run->interrupted = true;
			recorder_stop(run->recorder, true);
		}
	}
	return NULL;
}

static void end_command(struct run *run)
{
	if (run->command) {
		kill(run->command, SIGTERM);
		run->command_status = SIGNALLED + SIGTERM;
	}
	run->command = 0;
}

static struct error *record(struct run *run)
{
	struct error *err = NULL;

	while (!err && recorder_phase(run->recorder) != RECORDER_DONE) {
		err = take_signals(run) ?: recorder_step(run->recorder, run->signals, run->stop_at);
		if (!err && !run->started && recorder_phase(run->recorder) != RECORDER_STARTING)
			err = announce(run);
		if (!err && run->started &&
		    (host_now() >= run->stop_at ||
		     (!run->request->command && processes_ended(run))))
			recorder_stop(run->recorder, false);
		if (recorder_phase(run->recorder) == RECORDER_COPYING) {
			end_command(run);
			if (!run->interrupted && can_tell())
				cli_progress("saving symbols; Ctrl-C skips the rest");
		}
	}
	end_command(run);
	if (!err && run->request->journal.path)
		err = spool_wait(&run->file.spool, JOURNAL_PATIENCE_MS);
	return err;
}

static void add_count(struct buf *line, u64 count, const char *thing, const char *fate)
{
	buf_printf(line, "%llu %s%s%s, ", count, thing, count == 1 ? "" : "s", fate);
}

static void tell_totals(const struct run *run, bool failed)
{
	struct recording_totals totals = recorder_totals(run->recorder);
	u64 missed_files = recorder_missed_files(run->recorder), size = run->file.spool.written;
	u64 unwritten = failed ? 0 : capture_file_unwritten(&run->file);
	CLEANUP(buf_deinit) struct buf line = { 0 };

	add_count(&line, totals.samples, "sample", "");
	add_count(&line, totals.tasks, "task", "");
	if (totals.lost_samples)
		add_count(&line, totals.lost_samples, "sample", " lost");
	if (totals.lost_events)
		add_count(&line, totals.lost_events, "event", " lost");
	if (!totals.lost_samples && !totals.lost_events)
		buf_add_str(&line, "0 lost, ");
	if (missed_files)
		add_count(&line, missed_files, "file", " missed");
	if (!run->request->journal.path) {
		bytes_add_text(&line, size);
		buf_add_char(&line, ' ');
	}
	buf_printf(&line, "in %s", run->file.spool.name);
	if (unwritten)
		buf_printf(&line, "; nsdump-writer stays until that takes the last %llu bytes",
			   unwritten);
	tell(buf_str(&line));
}

static struct error *open_output(struct run *run)
{
	struct error *err;

	if (!run->request->journal.path)
		return destination_open(&run->destination, run->request->output);
	run->journal.settings = run->request->journal;
	err = journal_folder_open(&run->journal);
	if (!err && !journal_folder_admits_group(&run->journal))
		tell("the journal's folder has other files, so it keeps its mode, which shuts out "
		     "the group; move them away, or use chgrp and chmod g+rx");
	return err;
}

static struct error *start_writer(struct run *run)
{
	struct spool_drain drain = journal_drain(&run->journal);
	const char *journal = run->journal.settings.path;
	struct error *err;

	if (journal)
		err = capture_file_init(&run->file, 0, run->journal.dir, journal, &drain);
	else
		err = capture_file_init(&run->file, run->request->max_size, run->destination.fd,
					run->destination.output.name, NULL);
	run->file.spool.tell = tell;
	return err;
}

enum status record_run(struct record_request *request)
{
	struct run run = { .request = request,
			   .destination.fd = -1,
			   .journal = JOURNAL_FOLDER_NONE,
			   .signals = -1 };
	struct error *err = NULL;

	request->options.tell = tell;
	headroom_make();
	prepare_descriptors(&run);
	tell_of_few_descriptors(run.files_limit.rlim_max);
	if (request->options.processes)
		err = watch_processes(&run);
	if (!err && request->ready_file)
		err = prepare_ready_file(&run);
	if (!err)
		err = open_output(&run);
	/* Not sooner: opening a FIFO waits for its reader, and a signal must end that. */
	if (!err)
		err = watch_signals(&run);
	if (!err)
		err = start_writer(&run) ?:
			      recorder_create(&request->options, &run.file.consumer, &run.recorder);
	if (!err)
		err = record(&run);
	if (run.started)
		tell_totals(&run, err);
	recorder_destroy(run.recorder);
	capture_file_deinit(&run.file);
	destination_deinit(&run.destination);
	journal_folder_close(&run.journal);
	output_deinit(&run.ready);
	close_fd(&run.signals);
	vec_for_each(fd, &run.watched)
		close(*fd);
	vec_deinit(&run.watched);
	if (!err && request->pass_status && run.command_status)
		return (enum status)run.command_status;
	if (!err || can_tell())
		return cli_finish(err);
	error_free(err);
	return STATUS_FAILED;
}
