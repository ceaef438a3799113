// SPDX-License-Identifier: LGPL-2.1-or-later
#include "containers/machine_root.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/mountinfo.h"
#include "base/open.h"
#include "base/proc_file.h"

static bool find_below(const struct storage_reader *reader, const struct mountinfo_entry *mount,
		       const struct machine_root *root, struct container_id *container)
{
	const char *rest = path_below(root->path, mount->root), *image;
	char path[PATH_MAX];
	struct stat st;

	if (!rest || snprintf(path, sizeof(path), "%s%s%s", reader->root,
			      strcmp(mount->point, "/") ? mount->point : "", rest) >= PATH_MAX)
		return false;
	image = path + strlen(reader->root);
	/* Another mount may cover it, or another folder have taken its name. */
	if (strlen(image) >= sizeof(container->image) || stat(path, &st) ||
	    st.st_ino != root->inode)
		return false;
	strcpy(container->image, image);
	return true;
}

void machine_root_find(struct storage_reader *reader, const struct machine_root *root,
		       struct container_id *container)
{
	struct mountinfo_entry mount;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/proc/self/mountinfo", reader->root);
	/* Device numbers are reused, and the tops of two file systems can have one inode number. */
	if (!strcmp(root->path, "/") || proc_read(AT_FDCWD, path, &reader->text))
		return;
	for (char *rest = reader->text.data; rest;)
		if (mountinfo_parse(strsep(&rest, "\n"), &mount) && mount.device == root->device &&
		    find_below(reader, &mount, root, container))
			return;
}
