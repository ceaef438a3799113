/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adding the parts of a report to the record that begins at @at in @out. */
#ifndef NSDUMP_LIVE_BPF_REPORT_H
#define NSDUMP_LIVE_BPF_REPORT_H

#include "capture/record.h"
#include "live/bpf/report.bpf.h"

struct nsd_span report_add_task(struct buf *out, size_t at, const struct task_report *report,
				u64 time);
struct nsd_span report_add_text(struct buf *out, size_t at, const struct task_report *report,
				struct nsd_span text);
struct nsd_span report_add_path(struct buf *out, size_t at, const struct task_report *report,
				struct nsd_span names);

/* @path has room for REPORT_DATA_MAX + 2 bytes. It is empty if it is not known. */
void report_spell_path(const struct task_report *report, struct nsd_span names, char *path);

#endif
