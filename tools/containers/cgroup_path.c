// SPDX-License-Identifier: LGPL-2.1-or-later
#include "containers/cgroup_path.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "base/open.h"
#include "base/text.h"

#define HEX_ID_LEN 64

bool is_hex_id(const char *text)
{
	return strspn(text, "0123456789abcdef") == HEX_ID_LEN && !text[HEX_ID_LEN];
}

bool cut_suffix(char *text, const char *suffix)
{
	size_t len = strlen(text), suffix_len = strlen(suffix);

	if (len <= suffix_len || strcmp(text + len - suffix_len, suffix))
		return false;
	text[len - suffix_len] = '\0';
	return true;
}

/* systemd writes a dash inside a unit's name as \x2d. */
static void unescape(char *text)
{
	char *out = text;

	for (; *text; text++) {
		if (text[0] == '\\' && text[1] == 'x' && isxdigit((u8)text[2]) &&
		    isxdigit((u8)text[3])) {
			*out++ = (char)strtol((char[]){ text[2], text[3], '\0' }, NULL, 16);
			text += 3;
		} else {
			*out++ = *text;
		}
	}
	*out = '\0';
}

static bool found(struct container_id *container, const char *runtime, const char *id,
		  const char *name)
{
	container->runtime = runtime;
	snprintf(container->id, sizeof(container->id), "%s", id);
	snprintf(container->name, sizeof(container->name), "%s", name);
	unescape(container->id);
	unescape(container->name);
	return true;
}

/* libpod-conmon-ID and crio-conmon-ID do not match: the monitor is outside the container. */
static bool match_hex_id(const char *parent, const char *part, struct container_id *container)
{
	static const struct {
		const char *prefix, *runtime;
	} kinds[] = {
		{ "libpod-", "podman" },      { "libpod-payload-", "podman" },
		{ "docker-", "docker" },      { "cri-containerd-", "containerd" },
		{ "nerdctl-", "containerd" }, { "crio-", "cri-o" },
	};
	const char *id;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		id = text_skip_prefix(part, kinds[i].prefix);
		if (id && is_hex_id(id))
			return found(container, kinds[i].runtime, id, "");
	}
	id = strstr(part, ":cri-containerd:");
	if (id && is_hex_id(strrchr(id, ':') + 1))
		return found(container, "containerd", strrchr(id, ':') + 1, "");
	if (!is_hex_id(part))
		return false;
	if (!strcmp(parent, "docker") || !strcmp(parent, "moby"))
		return found(container, "docker", part, "");
	if (!strcmp(parent, "default") || !strcmp(parent, "k8s.io"))
		return found(container, "containerd", part, "");
	return text_skip_prefix(parent, "pod") && found(container, "kubernetes", part, "");
}

static bool match_flatpak(const char *unit, struct container_id *container)
{
	const char *id = text_skip_prefix(unit, "app-flatpak-");
	char name[CONTAINER_TEXT_MAX];

	if (!id || !strchr(id, '-'))
		return false;
	snprintf(name, sizeof(name), "%.*s", (int)(strrchr(id, '-') - id), id);
	return found(container, "flatpak", id, name);
}

/* systemd-nspawn splits its unit into a cgroup for itself and one for the container. */
static bool starts_with_part(const char *rest, const char *part)
{
	return rest && path_below(rest, part);
}

/* @rest is the path below @part, or NULL. */
static bool match(const char *parent, char *part, const char *rest, struct container_id *container)
{
	bool scope = cut_suffix(part, ".scope");
	const char *name;

	if (match_hex_id(parent, part, container) || (scope && match_flatpak(part, container)))
		return true;
	name = !strcmp(parent, "lxc") ? part : text_skip_prefix(part, "lxc.payload.");
	if (name && *name)
		return found(container, "lxc", name, name);
	if (scope)
		name = text_skip_prefix(part, "machine-");
	else if (cut_suffix(part, ".service") && !starts_with_part(rest, "supervisor"))
		name = text_skip_prefix(part, "systemd-nspawn@");
	if (scope && !name && !strcmp(parent, "machine.slice") && starts_with_part(rest, "payload"))
		name = part;
	/* libvirt registers its virtual machines and containers as machines too. */
	if (!name || !*name || text_skip_prefix(name, "qemu\\x2d"))
		return false;
	return found(container, text_skip_prefix(name, "lxc\\x2d") ? "lxc" : "systemd-nspawn", name,
		     name);
}

bool container_from_cgroup(const char *path, struct container_id *container)
{
	char copy[PATH_MAX], *rest = copy, *part;
	const char *parent = "";
	bool any = false;

	*container = (struct container_id){ .runtime = "" };
	snprintf(copy, sizeof(copy), "%s", path);
	while ((part = strsep(&rest, "/"))) {
		const char *user = text_skip_prefix(part, "user-");
		u64 uid;

		if (user && !any && cut_suffix(part, ".slice") &&
		    text_parse_u64(user, UINT32_MAX, &uid))
			container->owner = (u32)uid;
		else
			any |= match(parent, part, rest, container);
		parent = part;
	}
	return any;
}

/* Many of systemd's services, and the sandboxes of a desktop, have a UTS namespace of their own. */
bool cgroup_may_be_container(const char *path)
{
	return !strstr(path, ".service") && !strstr(path, "/user.slice/");
}

bool container_is_machine(const struct container_id *container)
{
	return !strcmp(container->runtime, "lxc") || !strcmp(container->runtime, "systemd-nspawn");
}
