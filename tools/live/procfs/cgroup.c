// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/procfs/cgroup.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <linux/magic.h>

#include "base/text.h"
#include "base/proc_file.h"

/* mountinfo writes white space and backslashes as \ooo. */
static void unescape(char *text)
{
	char *to = text;

	for (; *text; text++) {
		*to = *text;
		if (*text == '\\' && strspn(text + 1, "01234567") >= 3) {
			*to = (char)((text[1] - '0') << 6 | (text[2] - '0') << 3 | (text[3] - '0'));
			text += 3;
		}
		to++;
	}
	*to = '\0';
}

/* Takes the mount on this line of mountinfo if it shows more of the hierarchy. */
static void consider_mount(struct proc_cgroups *cgroups, char *line)
{
	AUTO_CLOSE int mount = -1;
	char *root = NULL, *point;
	struct statfs fs;

	if (!strstr(line, " - cgroup2 "))
		return;
	for (int field = 0; field < 4; field++)
		root = strsep(&line, " ");
	point = strsep(&line, " ");
	if (!root || !point)
		return;
	unescape(root);
	unescape(point);
	if (!strcmp(root, "/"))
		*root = '\0';
	if (cgroups->mount >= 0 && strlen(root) >= cgroups->root.len)
		return;
	mount = open(point, O_PATH | O_DIRECTORY | O_CLOEXEC);
	/* Another mount may cover it. */
	if (mount < 0 || fstatfs(mount, &fs) || fs.f_type != CGROUP2_SUPER_MAGIC)
		return;
	close_fd(&cgroups->mount);
	cgroups->mount = mount;
	mount = -1;
	cgroups->root.len = 0;
	buf_add_str(&cgroups->root, root);
}

void proc_cgroups_init(struct proc_cgroups *cgroups)
{
	CLEANUP(buf_deinit) struct buf mounts = { 0 };

	*cgroups = (struct proc_cgroups){ .mount = -1 };
	if (proc_read(AT_FDCWD, "/proc/self/mountinfo", &mounts))
		return;
	for (char *rest = mounts.data; rest;)
		consider_mount(cgroups, strsep(&rest, "\n"));
}

void proc_cgroups_deinit(struct proc_cgroups *cgroups)
{
	close_fd(&cgroups->mount);
	buf_deinit(&cgroups->root);
	buf_deinit(&cgroups->last_path);
}

static u64 look_up(struct proc_cgroups *cgroups, const char *path)
{
	const char *below = text_skip_prefix(path, buf_str(&cgroups->root));
	struct stat st;

	/* A cgroup outside the reader's cgroup namespace starts with "/..". */
	if (!below || cgroups->root.failed || (*below && *below != '/') || !strcmp(below, "/..") ||
	    text_skip_prefix(below, "/../"))
		return 0;
	if (*below)
		below++;
	return fstatat(cgroups->mount, below, &st, AT_EMPTY_PATH) ? 0 : st.st_ino;
}

bool proc_cgroups_find(struct proc_cgroups *cgroups, char *text, u64 *id)
{
	char *path = text_skip_prefix(text, "0::") ? text : strstr(text, "\n0::");

	*id = 0;
	if (!path)
		return true;
	path = strstr(path, "::") + 2;
	path[strcspn(path, "\n")] = '\0';
	if (strcmp(path, buf_str(&cgroups->last_path)) != 0) {
		cgroups->last_path.len = 0;
		buf_add_str(&cgroups->last_path, path);
		cgroups->last_id = cgroups->mount < 0 ? 0 : look_up(cgroups, path);
	}
	*id = cgroups->last_id;
	return *id;
}
