/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the subcommands that name frames share: their options, loading, and the closing summary. */
#ifndef NSDUMP_CMD_COMMON_LOAD_PROFILE_H
#define NSDUMP_CMD_COMMON_LOAD_PROFILE_H

#include "cmd/common/load.h"
#include "profile/cgroup_usage.h"
#include "profile/profile.h"
#include "symbols/options.h"

/* Rows for a table of options, which fill in the struct symbol_options @symbols. */
/* clang-format off */
#define OPTIONS_SYMBOLS(symbols) \
	{ "symfs", .text = &(symbols).symfs }, \
	{ "binaries", .list = &(symbols).binaries }, \
	{ "buildid-dir", .text = &(symbols).buildid_dir }, \
	{ "kallsyms", .text = &(symbols).kallsyms }, \
	{ "debuginfod", .flag = &(symbols).debuginfod }, \
	{ "verified-only", .flag = &(symbols).verified_only }, \
	{ "no-demangle", .flag = &(symbols).no_demangle }, \
	{ "no-inline", .flag = &(symbols).no_inline }, \
	{ "internals", .flag = &(symbols).internals }

#define HELP_WAITS \
	"Time off the CPU, with --event off-cpu, or --event wall for on and off:\n" \
	"      --wait KIND,...    only these: lock, disk, throttled, runnable, sleeping,\n" \
	"                         idle, running; or all\n"

#define HELP_SYMBOLS \
	"Naming frames:\n" \
	"      --binaries DIR     look for programs and debug files by build ID below DIR\n" \
	"      --symfs DIR        look for files by path below DIR, taken as the root\n" \
	"      --buildid-dir DIR  perf's build-id cache (default: ~/.debug)\n" \
	"      --kallsyms FILE    the kernel's symbols, if the input has none\n" \
	"      --debuginfod       ask the servers in DEBUGINFOD_URLS\n" \
	"      --verified-only    use no file that was found by its path alone\n" \
	"      --no-demangle      keep C++ and Rust names as the file has them\n" \
	"      --no-inline        leave inlined frames out\n" \
	"      --internals        show the interpreter's or the JVM's own frames too\n"
/* clang-format on */

/* Starts as all zeros, and always needs loaded_profile_deinit(). */
struct loaded_profile {
	struct load_options load;
	struct symbol_options symbols;
	const char *waits; /* --wait, or NULL */
	bool hides_idle; /* without that, idle sleep is left out */
	bool timeline; /* see profile_create() */
	load_visitor visit; /* optional: sees each record before the profile does */
	void *context;
	struct loaded loaded;
	struct symbolizer *symbolizer;
	struct profile *profile;
	struct cgroup_usage cgroups; /* the caller may set its `step` */
	struct profile_span
		span; /* in which its samples were taken; cores are an average over it */
};

/* The value of --wait, which may be NULL, as a profile's hidden_waits; or a usage error. */
u32 load_profile_hidden_waits(const char *text, bool hides_idle);
/* The value of --event, or else what that of --wait implies, or NULL; or a usage error. */
const char *load_profile_event(const char *event, const char *waits);
/* Without an input, makes it DEFAULT_CAPTURE or, if that is missing, the file of --samples. */
void load_profile_settle_input(struct load_options *load);
/* Reads the input, DEFAULT_CAPTURE if there is none, and leaves `profile` finished. */
struct error *load_profile(struct loaded_profile *lp);
void loaded_profile_deinit(struct loaded_profile *lp);

/* Lines that give the share of named samples and, for the files with misses, why and the cure. */
void load_profile_add_summary(struct buf *buf, const struct profile *profile);
/* The same on stderr. */
void load_profile_print_summary(const struct profile *profile);
/* A line with the shares of named samples and whole stacks, and another if anything was lost. */
void load_profile_add_brief(struct buf *buf, const struct profile *profile);

#endif
