// SPDX-License-Identifier: GPL-2.0-or-later
/* Telling containers from cgroup paths, and their names from the runtimes' files. */
#include <ftw.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "containers/identify.h"
#include "lib/check.h"

#define A "aaaaaaaaaaaaaaaa0123456789abcdef0123456789abcdef0123456789abcdef"
#define B "bbbbbbbbbbbbbbbb0123456789abcdef0123456789abcdef0123456789abcdef"
#define STORE "/var/lib/containers/storage/overlay-containers/containers.json"

static char root[PATH_MAX / 2];
static struct storage_reader reader = { .root = root, .limit = 1 << 20 };

static void expect(const char *path, u32 uid, const char *wanted)
{
	struct container_id container;
	char got[1024] = "none";

	if (container_from_cgroup(path, &container)) {
		container_find_name(&reader, uid, &container);
		snprintf(got, sizeof(got), "%s %s %s", container.runtime, container.id,
			 container.name);
	}
	assert_string_equal(got, wanted);
}

/* With no @text it makes a FIFO. */
static void put_file(const char *name, const char *text)
{
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s%s", root, name);
	for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	unlink(path);
	if (!text) {
		must(!mkfifo(path, 0600));
		return;
	}
	file = fopen(path, "w");
	must(file && fputs(text, file) >= 0 && !fclose(file));
}

static void paths_of_every_runtime(void **state)
{
	expect("/machine.slice/libpod-" A ".scope/container", 0, "podman " A " ");
	expect("/libpod_parent/libpod-" A, 0, "podman " A " ");
	expect("/system.slice/docker-" A ".scope", 0, "docker " A " ");
	expect("4:cpu,cpuacct:/docker/" A, 0, "docker " A " ");
	expect("/kubepods.slice/kubepods-pod1.slice/cri-containerd-" A ".scope", 0,
	       "containerd " A " ");
	expect("/system.slice/kubepods-pod1.slice:cri-containerd:" A, 0, "containerd " A " ");
	expect("/kubepods.slice/kubepods-pod1.slice/crio-" A ".scope/container", 0, "cri-o " A " ");
	expect("/kubepods/burstable/pod12-34/" A, 0, "kubernetes " A " ");
	expect("/lxc.payload.web/system.slice/cron.service", 0, "lxc web web");
	expect("/lxc/101/ns", 0, "lxc 101 101");
	expect("/machine.slice/machine-my\\x2dbox.scope/payload", 0,
	       "systemd-nspawn my-box my-box");
	expect("/machine.slice/systemd-nspawn@db.service/payload", 0, "systemd-nspawn db db");
	expect("/app.slice/app-flatpak-org.gnome.Maps-4711.scope", 0,
	       "flatpak org.gnome.Maps-4711 org.gnome.Maps");
}

static void the_innermost_container_counts(void **state)
{
	expect("/docker-" A ".scope/kubelet.slice/cri-containerd-" B ".scope", 0,
	       "containerd " B " ");
	expect("/docker-" A ".scope/libpod-conmon-" B ".scope", 0, "docker " A " ");
}

static void monitors_and_lookalikes_are_not_containers(void **state)
{
	expect("/machine.slice/libpod-conmon-" A ".scope", 0, "none");
	expect("/kubepods.slice/crio-conmon-" A ".scope", 0, "none");
	expect("/lxc.monitor.web", 0, "none");
	expect("/system.slice/docker.service", 0, "none");
	expect("/system.slice/docker-compose.scope", 0, "none");
	expect("/machine.slice/machine-qemu\\x2d1\\x2dvm.scope", 0, "none");
	expect("/machine.slice/machine-libpod_pod_" A ".slice", 0, "none");
	expect("/jobs/" A, 0, "none");
	expect("", 0, "none");
}

static void podman_names(void **state)
{
	put_file(STORE, "[{\"id\":\"" B "\",\"metadata\":\"{\\\"names\\\":[\\\"x\\\"]}\"},\r\n"
			" {\"id\" : \"" A "\", \"names\" : [ \"web\" ]}]");
	expect("/libpod-" A, 0, "podman " A " web");
	expect("/libpod-" B, 0, "podman " B " ");
	expect("/kubepods/pod1/" A, 0, "cri-o " A " web");

	put_file("/etc/containers/storage.conf", "#graphroot = \"/no\"\n graphroot=\"/data\"\n");
	put_file("/data/vfs-containers/containers.json",
		 "[{\"id\":\"" A "\",\"names\":[\"moved\"]}]");
	expect("/libpod-" A, 0, "podman " A " moved");
}

static void expect_image(const char *path, const char *wanted)
{
	struct container_id container;

	must(container_from_cgroup(path, &container));
	container_find_name(&reader, 0, &container);
	assert_string_equal(container.image, wanted);
}

static void images_of_every_runtime(void **state)
{
	put_file(STORE, "[{\"id\":\"" A "\",\"names\":[\"a\"],"
			"\"metadata\":\"{\\\"image-name\\\":\\\"localhost/a:1\\\"}\"},"
			"{\"id\":\"" B "\",\"names\":[\"b\"],\"metadata\":\"{\"}]");
	expect_image("/libpod-" A, "localhost/a:1");
	expect_image("/libpod-" B, "");
	put_file("/var/lib/docker/containers/" A "/config.v2.json",
		 "{\"Image\":\"sha256:00\",\"Config\":{\"Image\":\"shop:2\"},\"Name\":\"/a\"}");
	expect_image("/docker/" A, "shop:2");
	put_file("/run/containerd/io.containerd.runtime.v2.task/k8s.io/" B "/config.json",
		 "{\"annotations\":{\"io.kubernetes.cri.sandbox-name\":\"pod\","
		 "\"io.kubernetes.cri.image-name\":\"db:3\"}}");
	expect_image("/kubepods/pod1/" B, "db:3");
}

static void see_exec(struct container_finder *finder, u16 nr_levels, const char *cgroup)
{
	struct nsd_level levels[] = { { .vtid = 9, .vpid = 9 },
				      { .vtid = 1, .vpid = 1, .level = 1 } };
	struct nsd_task task = { .tid = 9, .pid = 9, .cgroup_id = 460, .nr_levels = nr_levels };
	CLEANUP(buf_deinit) struct buf buf = { 0 };
	size_t at = record_begin(&buf, NSD_EXEC);
	struct nsd_exec exec = { .task = record_add_task(&buf, at, &task, levels, 1) };

	exec.cgroup = record_add_text(&buf, at, cgroup);
	container_finder_inspect(finder, record_end(&buf, at, &exec, 1));
}

static void a_cgroup_that_was_first_seen_with_a_stale_path_is_still_named(void **state)
{
	struct container_finder finder;
	const struct nsd_container *found;

	container_finder_init(&finder, NULL);
	see_exec(&finder, 1, "/");
	see_exec(&finder, 2, "/lxc.payload.web");
	found = record_as(record_queue_pop(&finder.found), nsd_container);
	must(found && found->cgroup_id == 460);
	assert_string_equal(record_text(found, found->name), "web");
	container_finder_deinit(&finder);
}

static void storage_is_found_as_podman_finds_it(void **state)
{
	put_file("/etc/containers/storage.conf", "graphroot = '/single'\n");
	put_file("/single/overlay-containers/volatile-containers.json",
		 "[{\"names\":[\"first\"],\"id\":\"" A "\"}]");
	expect("/libpod-" A, 0, "podman " A " first");

	put_file("/other.conf", "graphroot = \"/other\"\n");
	put_file("/other/overlay-containers/containers.json",
		 "[{\"id\":\"" B "\",\"names\":[\"second\"]}]");
	setenv("CONTAINERS_STORAGE_CONF", "/other.conf", 1);
	expect("/libpod-" B, 0, "podman " B " second");
	unsetenv("CONTAINERS_STORAGE_CONF");
}

static void a_list_is_parsed_again_only_when_it_has_changed(void **state)
{
	put_file(STORE, "[{\"id\":\"" A "\",\"names\":[\"old\"]}]");
	expect("/libpod-" A, 0, "podman " A " old");
	buf_deinit(&reader.text);
	expect("/libpod-" A, 0, "podman " A " old");
	assert_null(reader.text.data);
	put_file(STORE, "[{\"id\":\"" A "\",\"names\":[\"renamed\"]}]");
	expect("/libpod-" A, 0, "podman " A " renamed");
}

static void only_the_member_at_the_right_place_is_a_name(void **state)
{
	put_file("/var/lib/docker/containers/" A "/config.v2.json",
		 "{\"Config\":{\"Labels\":{\"Name\":\"/label\"}},\"Name\":\"\\/db\"}");
	expect("/docker/" A, 0, "docker " A " db");
	put_file("/run/containerd/io.containerd.runtime.v2.task/default/" B "/config.json",
		 "{\"process\":{\"rlimits\":[{\"hard\":18446744073709551615}]},"
		 "\"annotations\":{\"nerdctl/name\":\"web\"}}");
	expect("/cri-containerd-" B ".scope", 0, "containerd " B " web");
}

static void rootless_names(void **state)
{
	static const char list[] =
		"/home/u/.local/share/containers/storage/overlay-containers/containers.json";

	put_file("/etc/passwd", "root:x:0:0::/root:/bin/sh\nu:x:1000:1000::/home/u:/bin/sh\n");
	put_file(list, "[{\"id\":\"" A "\",\"names\":[\"mine\"]}]");
	expect("/user.slice/user-1000.slice/libpod-" A ".scope", 100999, "podman " A " mine");
	expect("/libpod-" A, 1000, "podman " A " mine");
	expect("/libpod-" A, 1001, "podman " A " ");
	put_file(list, NULL);
	expect("/libpod-" A, 1000, "podman " A " ");
}

static void docker_and_containerd_names(void **state)
{
	put_file("/etc/docker/daemon.json", "{\n  \"data-root\": \"/d\"\n}\n");
	put_file("/d/containers/" A "/config.v2.json",
		 "{\"MountPoints\":{\"/v\":{\"Name\":\"volume\"}},\"Name\":\"/db\"}");
	expect("/docker/" A, 0, "docker " A " db");
	put_file("/run/containerd/io.containerd.runtime.v2.task/k8s.io/" B "/config.json",
		 "{\"annotations\":{\"io.kubernetes.cri.container-name\":\"app\","
		 "\"io.kubernetes.cri.sandbox-name\":\"shop-1\"}}");
	expect("/kubepods/pod1/" B, 0, "containerd " B " shop-1/app");
}

static void pods_of_one_name_in_two_namespaces(void **state)
{
	put_file("/run/containerd/io.containerd.runtime.v2.task/k8s.io/" A "/config.json",
		 "{\"annotations\":{\"io.kubernetes.cri.container-name\":\"db\","
		 "\"io.kubernetes.cri.sandbox-name\":\"db-0\","
		 "\"io.kubernetes.cri.sandbox-namespace\":\"prod\"}}");
	put_file("/run/containerd/io.containerd.runtime.v2.task/k8s.io/" B "/config.json",
		 "{\"annotations\":{\"io.kubernetes.cri.sandbox-namespace\":\"staging\","
		 "\"io.kubernetes.cri.sandbox-name\":\"db-0\"}}");
	expect("/cri-containerd-" A ".scope", 0, "containerd " A " prod/db-0/db");
	expect("/cri-containerd-" B ".scope", 0, "containerd " B " staging/db-0");

	put_file(STORE, "[{\"id\":\"" A "\",\"names\":[\"k8s_db_db-0_prod_12-34_7\"]},"
			"{\"id\":\"" B "\",\"names\":[\"k8s_POD_db-0_staging_56-78_0\"]}]");
	expect("/crio-" A ".scope", 0, "cri-o " A " prod/db-0/db");
	expect("/crio-" B ".scope", 0, "cri-o " B " staging/db-0");
}

static void a_file_cut_anywhere_gives_the_name_or_none(void **state)
{
	static const char whole[] = "[{\"id\":\"" A "\",\"names\":[\"web\"]}]";
	char text[sizeof(whole)] = "";

	for (size_t len = 0; len < sizeof(whole); len++) {
		memcpy(text, whole, len);
		put_file(STORE, text);
		expect("/libpod-" A, 0,
		       len == strlen(whole) ? "podman " A " web" : "podman " A " ");
	}
}

static int make_root(void **state)
{
	snprintf(root, sizeof(root), "%s/containers-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	return !mkdtemp(root);
}

static int remove_entry(const char *path, const struct stat *st, int type, struct FTW *walk)
{
	return remove(path);
}

static int remove_root(void **state)
{
	storage_reader_deinit(&reader);
	return nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_root, remove_root)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(paths_of_every_runtime),
		TEST(the_innermost_container_counts),
		TEST(monitors_and_lookalikes_are_not_containers),
		TEST(podman_names),
		TEST(images_of_every_runtime),
		TEST(a_cgroup_that_was_first_seen_with_a_stale_path_is_still_named),
		TEST(storage_is_found_as_podman_finds_it),
		TEST(a_list_is_parsed_again_only_when_it_has_changed),
		TEST(only_the_member_at_the_right_place_is_a_name),
		TEST(rootless_names),
		TEST(docker_and_containerd_names),
		TEST(pods_of_one_name_in_two_namespaces),
		TEST(a_file_cut_anywhere_gives_the_name_or_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
