// SPDX-License-Identifier: GPL-2.0-only
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

/* First, so that its message about an unsuitable kernel is the first. */
#include "compat.h"

#include <linux/module.h>

#include "device.h"
#include "hooks.h"
#include "mntns.h"
#include "paths.h"
#include "references.h"
#include "symbols.h"

static int __init nsd_init(void)
{
	int err;

	nsd_mntns_init();
	if (!nsd_mntns_known)
		pr_notice("this kernel's mount namespaces cannot be read, and will show as 0\n");
	if (!nsd_paths_init())
		pr_notice("this kernel's mounts cannot be counted, so deep paths will be slow\n");
	nsd_hooks_init();
	if (!nsd_hooks_available())
		pr_notice("this kernel lacks the task tracepoints, so only dumps will work\n");
	err = nsd_references_init();
	if (err)
		return err;
	err = nsd_symbols_init();
	if (err)
		goto exit_references;
	err = nsd_device_register();
	if (!err)
		return 0;
	nsd_symbols_exit();
exit_references:
	nsd_references_exit();
	return err;
}

static void __exit nsd_exit(void)
{
	nsd_device_unregister();
	nsd_symbols_exit();
	nsd_references_exit();
}

module_init(nsd_init);
module_exit(nsd_exit);

MODULE_DESCRIPTION("Every task's ids at every PID namespace level");
MODULE_LICENSE("GPL");
MODULE_VERSION(NSD_VERSION);
