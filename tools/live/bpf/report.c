// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/bpf/report.h"

#include <string.h>

struct nsd_span report_add_task(struct buf *out, size_t at, const struct task_report *report,
				u64 time)
{
	return record_add_task(out, at, &report->task, (const void *)report->data, time);
}

struct nsd_span report_add_text(struct buf *out, size_t at, const struct task_report *report,
				struct nsd_span text)
{
	return record_add_text(out, at, record_text(report, text));
}

void report_spell_path(const struct task_report *report, struct nsd_span names, char *path)
{
	const char *name = record_bytes(report, names);
	size_t left = names.size;

	strcpy(path, names.offset ? "/" : "");
	if (left)
		path[left] = '\0';
	while (left) {
		size_t len = strnlen(name, left - 1);

		left -= len + 1;
		path[left] = '/';
		memcpy(path + left + 1, name, len);
		name += len + 1;
	}
}

struct nsd_span report_add_path(struct buf *out, size_t at, const struct task_report *report,
				struct nsd_span names)
{
	char path[REPORT_DATA_MAX + 2];

	report_spell_path(report, names, path);
	return record_add_text(out, at, path);
}
