/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For the views that sum the runs of a container, each of which can have another image. */
#ifndef NSDUMP_MODEL_IMAGE_H
#define NSDUMP_MODEL_IMAGE_H

#include <string.h>

#include "model/task.h"

/* Either may be NULL. */
static inline bool have_same_image(const struct container *a, const struct container *b)
{
	return a == b || (a && b && !strcmp(a->image ?: "", b->image ?: ""));
}

#endif
