/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options with which a subcommand chooses its stream, and reading that stream. */
#ifndef NSDUMP_CMD_COMMON_LOAD_H
#define NSDUMP_CMD_COMMON_LOAD_H

#include "base/intern.h"
#include "capture/source.h"
#include "cmd/common/cli.h"
#include "journal/reader.h"
#include "model/scope.h"

#define DEFAULT_CAPTURE "nsdump.data"

/* Each is the option's text, or NULL. */
struct load_options {
	const char *input; /* -i; NULL is the live system */
	const char *source; /* --source */
	const char *samples; /* --samples */
	const char *event; /* --event */
	const char *ns; /* --ns */
	const char *pid; /* --pid */
	const char *name; /* --name */
	const char *since; /* --since */
	const char *until; /* --until */
	const char *at; /* --at */
	const char *range; /* TIME..TIME, instead of those three */
	const char *range_option; /* for messages: the option that gave it, such as "--before" */
	/* Instead of any typed time: this window, on the timeline, of the journal that is the input. */
	const struct catalog *catalog;
	struct window part;
	bool every_match; /* a name that several containers have at once means them all */
	bool whole_waits; /* a wait belongs to the window that it ends in, and is not cut */
	bool symbols; /* the command names frames, so needs the mappings and files of a journal */
	bool follow; /* the command goes on reading a journal as it grows */
	bool any_event; /* the command shows no one event's samples, so need not say which */
	bool every_event; /* the visitor sees the other events' samples too, without a state */
};

bool load_is_wall(const struct load_options *options);

/* Rows for a table of options, which fill in the struct load_options @load. */
/* clang-format off */
#define OPTIONS_INPUT(load) { "input", 'i', .text = &(load).input, .or_operand = true }, \
			    { "journal", .text = &(load).input, .implies = DEFAULT_JOURNAL }
#define OPTIONS_SOURCE(load) { "source", .text = &(load).source }
#define OPTIONS_SAMPLES(load) { "samples", .text = &(load).samples }, \
			      { "event", .text = &(load).event }
/* The selection. */
#define OPTIONS_NS(load) { "ns", .text = &(load).ns }, { "pid", .text = &(load).pid }, \
			 { "name", .text = &(load).name }, { "since", .text = &(load).since }, \
			 { "until", .text = &(load).until }
#define OPTIONS_AT(load) { "at", .text = &(load).at }
/* For a view of tasks, live or from a file. */
#define OPTIONS_VIEW(load) OPTIONS_INPUT(load), OPTIONS_SOURCE(load), OPTIONS_SAMPLES(load), \
			   OPTIONS_NS(load), OPTIONS_AT(load)

#define HELP_JOURNAL "      --journal        read the journal in " DEFAULT_JOURNAL "\n"
#define HELP_JOURNAL_WIDE "      --journal          read the journal in " DEFAULT_JOURNAL "\n"
#define HELP_FILE(fallback) \
"  -i, --input FILE     a capture, journal, perf.data, perf script text or LTTng\n" \
"                       trace; - is standard input (default: " fallback ")\n" \
HELP_JOURNAL
#define HELP_INPUT HELP_FILE("the live system") \
"      --source SOURCE  of the live system: auto, module, bpf or procfs\n"
#define HELP_SELECTION \
"Selection (man nsdump-selection):\n" \
"      --ns NS          only this container, pod or PID namespace\n" \
"      --pid PID,...    only these processes and their descendants\n" \
"      --name NAME,...  only tasks that have or had such a name; * is any text\n" \
"      --since TIME     nothing before then\n" \
"      --until TIME     nothing after then\n"
#define HELP_NAMES \
"NS is host, a container's name or id, pod:NAME, k8s:NAMESPACE, task:PID, id:N,\n" \
"an inode number or a path such as /proc/1/ns/pid. TIME is like 03:00, -10m,\n" \
"yesterday, '2026-12-29 03:00', +90s from the start of the input, end-90s, or\n" \
"monotonic seconds (812.25).\n"
/* clang-format on */

/* All zeros if the input is not a journal. */
struct loaded_journal {
	struct catalog catalog;
	struct model *outline; /* of all of it: see catalog_outline() */
	struct journal_part part; /* that is read */
	struct window window; /* as typed, on the clock of that part's stream */
	bool awaits_symbols; /* once it is read: see journal_reader_awaits_symbols() */
};

void loaded_journal_deinit(struct loaded_journal *journal);

/* Opens the file with its joined samples, the window of a journal, or the live system. */
struct error *load_open(const struct load_options *options, struct loaded_journal *journal,
			struct source **ret);

struct loaded_event {
	const char *name;
	u32 number;
	u64 samples; /* in the window */
	bool sampled; /* at any time */
};

struct loaded {
	struct model *model;
	struct loaded_journal journal;
	struct scope scope; /* the selection */
	u64 time; /* as of when tasks are shown: --at, else --until, else TIME_ANY */
	struct window window; /* the part of the input's time whose samples were taken */
	struct intern notes;
	struct intern event_names;
	/* Each sample event with its count, the chosen one or not. */
	VEC(struct loaded_event) events;
	size_t chosen_event; /* index in `events`; its length while none is chosen */
};

/* Sees each record after the model has. For a sample, @state is as from model_apply_sample(). */
typedef struct error *(*load_visitor)(void *context, const struct model *model,
				      const struct nsd_header *rec, const struct task_state *state);

/*
 * Reads the whole stream into a model, prints its notes and losses, and resolves the selection.
 * Samples of other events than the chosen one, or outside the window, are left out, and a wait is cut
 * to the window. @visit may be NULL. @loaded starts as all zeros, and needs loaded_deinit() on failure too.
 */
struct error *load(const struct load_options *options, load_visitor visit, void *context,
		   struct loaded *loaded);
void loaded_deinit(struct loaded *loaded);

/*
 * Instead of load(), for a command that follows a stream in its own loop. Resolves the selection
 * against `loaded->model`, which the caller has set and has fed the first dump. What is chosen may
 * be still to come, so nothing is checked against the stream, and `window` is as typed.
 */
struct error *load_selection(const struct load_options *options, struct loaded *loaded);

/* Says on stderr what the model's stream lost, if anything. */
void load_report_losses(const struct model *model);
/* Warns if --at, typed as @text, lies outside a stream that is known until @last. */
void load_report_time(const struct model *model, const char *text, u64 time, u64 last);

#endif
