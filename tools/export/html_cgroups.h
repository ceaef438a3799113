/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The page's data on containers' cgroups, which page/cgroups.js describes and reads. */
#ifndef NSDUMP_EXPORT_HTML_CGROUPS_H
#define NSDUMP_EXPORT_HTML_CGROUPS_H

#include "base/json.h"
#include "export/html_index.h"
#include "profile/cgroup_usage.h"

/* Adds the members "slowed" and "cgroups". */
void html_add_cgroups(struct json *json, const struct html_index *index,
		      const struct cgroup_usage *usage);

#endif
