// SPDX-License-Identifier: GPL-2.0-only
/* The code under test. It is compiled in, so that the real module has to export nothing. */
#include <linux/module.h>

#include "channel.c"
#include "ending.c"
#include "feed.c"
#include "hooks.c"
#include "mntns.c"
#include "paths.c"
#include "snapshot.c"
#include "walk.c"

MODULE_DESCRIPTION("KUnit tests of nsstatedump");
MODULE_LICENSE("GPL");
