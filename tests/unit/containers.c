// SPDX-License-Identifier: GPL-2.0-or-later
/* Telling containers from cgroup paths, and their names from the runtimes' files. */
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <zstd.h>

#include "base/file.h"
#include "containers/containerd.h"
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
static void put_bytes(const char *name, const char *text, size_t size)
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
	must(file && fwrite(text, 1, size, file) == size && !fclose(file));
}

static void put_file(const char *name, const char *text)
{
	put_bytes(name, text, text ? strlen(text) : 0);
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
	expect("/machine.slice/db.scope/payload", 0, "systemd-nspawn db db");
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
	expect("/machine.slice/systemd-nspawn@db.service/supervisor", 0, "none");
	expect("/machine.slice/db.scope", 0, "none");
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

static void put_link(const char *name, const char *target)
{
	char path[PATH_MAX];

	put_file(name, "");
	snprintf(path, sizeof(path), "%s%s", root, name);
	must(!unlink(path) && !symlink(target, path));
}

/* A process whose root is /roots/PID, with @open_file as one of its descriptors. */
static void put_process(int pid, const char *name, const char *status, const char *open_file)
{
	char path[64], text[PATH_MAX];

	snprintf(path, sizeof(path), "/proc/%d/comm", pid);
	snprintf(text, sizeof(text), "%s\n", name);
	put_file(path, text);
	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	put_file(path, status);
	snprintf(path, sizeof(path), "/proc/%d/root", pid);
	snprintf(text, sizeof(text), "%s/roots/%d", root, pid);
	put_link(path, text);
	snprintf(path, sizeof(path), "/proc/%d/fd/1", pid);
	put_link(path, "/var/log/daemon.log");
	snprintf(path, sizeof(path), "/proc/%d/fd/12", pid);
	put_link(path, open_file);
	daemon_list_deinit(&reader.daemons);
}

#define AS_ROOT "Name:\tx\nUid:\t0\t0\t0\t0\nNSpid:\t9\n"
#define DATABASE "/state/io.containerd.metadata.v1.bolt/meta.db"

/* tests/fixtures/containerd has what containerd 1.6 wrote, with each driver, in the guest. */
static void load_database(const char *driver, struct buf *bytes)
{
	CLEANUP(buf_deinit) struct buf packed = { 0 };
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/tests/fixtures/containerd/%s.db.zst",
		 getenv("NSDUMP_TOP") ?: ".", driver);
	must_succeed(file_read_at(AT_FDCWD, path, 1 << 20, &packed));
	must(buf_reserve(bytes, 1 << 20));
	bytes->len = ZSTD_decompress(bytes->data, 1 << 20, packed.data, packed.len);
	must(!ZSTD_isError(bytes->len));
}

static void put_containerd(const char *driver)
{
	CLEANUP(buf_deinit) struct buf bytes = { 0 };

	load_database(driver, &bytes);
	put_process(7, "containerd", AS_ROOT, DATABASE);
	put_bytes("/roots/7" DATABASE, bytes.data, bytes.len);
}

/* As the finder does it: by the path alone if that can be done. */
static void expect_whole(const char *path, const char *wanted)
{
	struct container_id container;
	char got[4 * CONTAINER_TEXT_MAX] = "none";

	if (container_from_cgroup(path, &container))
		container_find_name(&reader, 0, &container);
	else if (cgroup_may_be_container(path))
		container_find_by_cgroup(&reader, 0, path, &container);
	if (*container.id)
		snprintf(got, sizeof(got), "%s %.12s %s %s", container.runtime, container.id,
			 container.name, container.image);
	assert_string_equal(got, wanted);
}

#define POD "/kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-pod26.slice"
#define SANDBOX "51c04820573bcc399c1d3c61d4f409c60a981a934bb60c8e91ed1eeb0e2c5c75"
#define MIGRATE "23b39956c0936d5aca6bbac82179d8d3d2b9880289aa173cd008036c0b8ea1dd"
#define MOBY "6ec08a469bafdd0324e7e11ef120d61b3fa0abc480f63b8f02f5efc24fe10143"

static void containerd_is_found_by_its_process(void **state)
{
	expect_whole("/shop/cache", "none");
	put_containerd("systemd");
	expect_whole("/shop/cache", "containerd shop/cache cache docker.io/library/shop:1");
	expect_whole("/shop/cache/init.scope",
		     "containerd shop/cache cache docker.io/library/shop:1");
	expect_whole(POD "/cri-containerd-" SANDBOX ".scope",
		     "containerd 51c04820573b prod/db-node docker.io/library/pause:1");
	/* This init container had ended, and its bundle was gone. */
	expect_whole(POD "/cri-containerd-" MIGRATE ".scope",
		     "containerd 23b39956c093 prod/db-node/migrate docker.io/library/pause:1");
	expect_whole("/shop/deleted", "containerd shop/deleted deleted ");
	expect_whole("/shops/cache", "none");
	expect_whole("/shop", "none");
	expect_whole("/moby-only/" MOBY, "none");
	expect_whole("/system.slice/systemd-udevd.service/udev", "none");
}

#define SERVER "3322a0ad62b80e8415d92d0cf6328bcc533622582a5cb1e48aee70b863f72cab"

static void containerd_knows_cgroups_whose_paths_say_nothing(void **state)
{
	put_containerd("cgroupfs");
	expect_whole("/kubepods/besteffort/pod1/" SERVER,
		     "containerd 3322a0ad62b8 prod/db-node/server docker.io/library/shop:1");
	expect_whole("/batch/queue", "containerd worker queue docker.io/library/shop:1");
	expect_whole("/batch/queue2", "none");
	expect_whole("/batch", "none");
	expect_whole("/default/blink", "containerd blink blink ");
}

static void docker_is_found_by_its_process(void **state)
{
	static const char config[] = "{\"Config\":{\"Image\":\"shop:1\"},\"Name\":\"/web\"}";

	put_file("/roots/8/docker data/containers/" A "/config.v2.json", config);
	put_process(8, "dockerd", AS_ROOT, "/docker data/volumes/metadata.db");
	expect_whole("/system.slice/docker-" A ".scope", "docker aaaaaaaaaaaa web shop:1");
	expect_whole("/batch/nightly/" A, "docker aaaaaaaaaaaa web shop:1");
	expect_whole("/batch/nightly/" B, "none");
}

static void a_daemon_names_only_the_containers_that_can_be_its_own(void **state)
{
	put_file("/roots/5/d/containers/" A "/config.v2.json", "{\"Name\":\"/user\"}");
	put_process(5, "dockerd", "Name:\tx\nUid:\t1000\t0\t0\t0\nNSpid:\t5\n",
		    "/d/volumes/metadata.db");
	expect("/docker/" A, 0, "docker " A " ");
	expect("/user.slice/user-1000.slice/docker-" A ".scope", 0, "docker " A " user");

	put_file("/roots/6/d/containers/" A "/config.v2.json", "{\"Name\":\"/inner\"}");
	put_process(6, "dockerd", "Name:\tx\nUid:\t0\t0\t0\t0\nNSpid:\t6\t1\n",
		    "/d/volumes/metadata.db");
	expect("/docker/" A, 0, "docker " A " inner");
	put_file("/roots/9/d/containers/" A "/config.v2.json", "{\"Name\":\"/outer\"}");
	put_process(9, "dockerd", AS_ROOT, "/d/volumes/metadata.db");
	expect("/docker/" A, 0, "docker " A " outer");
}

static void a_machine_has_its_root_as_its_image(void **state)
{
	struct container_id lxc = { .runtime = "lxc" }, nspawn = { .runtime = "systemd-nspawn" };

	put_process(3, "lxc-start", AS_ROOT, "/var/lib/lxc/box/rootfs/.lxc_keep (deleted)");
	put_process(4, "systemd-nspawn", AS_ROOT, "/var/lib/machines/.#db.raw.lck");
	container_find_root(&reader, 4, &lxc);
	assert_string_equal(lxc.image, "");
	container_find_root(&reader, 3, &lxc);
	assert_string_equal(lxc.image, "/var/lib/lxc/box/rootfs");
	container_find_root(&reader, 4, &nspawn);
	assert_string_equal(nspawn.image, "/var/lib/machines/db.raw");
}

static void expect_root(const char *path, u64 inode, const char *image)
{
	struct machine_root found = { .device = makedev(8, 300), .inode = inode };
	struct container_id container = { .runtime = "lxc" };

	strcpy(found.path, path);
	machine_root_find(&reader, &found, &container);
	assert_string_equal(container.image, image);
}

static u64 put_folder(const char *name)
{
	char path[PATH_MAX];
	struct stat st;

	snprintf(path, sizeof(path), "%s/file", name);
	put_file(path, "");
	snprintf(path, sizeof(path), "%s%s", root, name);
	must(!stat(path, &st));
	return st.st_ino;
}

static void a_machine_that_has_ended_is_known_by_its_root_folder(void **state)
{
	u64 inode = put_folder("/srv/my machines/db"), covering = put_folder("/mnt/@lxc/db");

	put_file("/proc/self/mountinfo", "1 0 8:3 /@lxc /mnt/@lxc rw - ext4 a rw\n"
					 "2 1 8:300\n"
					 "3 1 8:300 / /mnt rw - btrfs b rw\n"
					 "4 1 8:300 /@lxc /srv/my\\040machines rw - btrfs b rw\n");
	expect_root("/@lxc/db", inode, "/srv/my machines/db");
	expect_root("/@lxc/db", covering, "/mnt/@lxc/db");
	expect_root("/@lxc/removed", inode, "");
	expect_root("/@lxc/db", put_folder("/other"), "");
	expect_root("/", put_folder("/mnt"), "");
}

static void a_second_look_is_news_only_after_a_rename(void **state)
{
	static const char file[] = "/var/lib/docker/containers/" A "/config.v2.json";
	struct name_query query = { .kind = QUERY_RENAME, .container = { "docker", A, "before" } };
	CLEANUP(namer_deinit) struct namer namer;

	namer_init(&namer, NULL);
	namer.files.root = root;
	put_file(file, "{\"Name\":\"/before\"}");
	namer_answer(&namer, &query);
	assert_true(query.is_listed && !query.is_news);
	put_file(file, "{\"Name\":\"/after\"}");
	namer_answer(&namer, &query);
	assert_true(query.is_news);
	assert_string_equal(query.container.name, "after");
	put_file(file, "");
	strcpy(query.hostname, "aaaaaaaaaaaa");
	namer_answer(&namer, &query);
	assert_true(!query.is_listed && !query.is_news);
}

/* The sanitizers see the rest. Only the descriptions at the head of each page are changed. */
static void a_damaged_database_gives_the_container_or_none(void **state)
{
	CLEANUP(containerd_entry_deinit) struct containerd_entry entry = { 0 };
	CLEANUP(buf_deinit) struct buf bytes = { 0 };
	AUTO_CLOSE int fd = memfd_create("database", MFD_CLOEXEC);
	unsigned int found = 0, rounds = 2000;
	u64 seed = 1;

	load_database("systemd", &bytes);
	must(write(fd, bytes.data, bytes.len) == (ssize_t)bytes.len);
	for (unsigned int round = 0; round < rounds; round++) {
		u32 places[24];

		for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
			places[i] = random_below(&seed, 64) * 4096 + random_below(&seed, 64);
			must(pwrite(fd, &(u8){ (u8)random_below(&seed, 256) }, 1, places[i]) == 1);
		}
		if (containerd_find_id(fd, "cache", &entry)) {
			assert_string_equal(buf_str(&entry.id), "cache");
			found++;
		}
		if (containerd_find_cgroup(fd, "/shop/cache", &entry))
			assert_string_equal(buf_str(&entry.space), "shop");
		for (size_t i = 0; i < ARRAY_SIZE(places); i++)
			must(pwrite(fd, bytes.data + places[i], 1, places[i]) == 1);
	}
	assert_in_range(found, rounds / 10, rounds - rounds / 10);
	for (off_t size = (off_t)bytes.len; size; size /= 2) {
		must(!ftruncate(fd, size));
		if (containerd_find_cgroup(fd, "/shop/cache", &entry))
			assert_true(size > 2 * 4096 && !strcmp(buf_str(&entry.id), "cache"));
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
		TEST(containerd_is_found_by_its_process),
		TEST(containerd_knows_cgroups_whose_paths_say_nothing),
		TEST(docker_is_found_by_its_process),
		TEST(a_daemon_names_only_the_containers_that_can_be_its_own),
		TEST(a_machine_has_its_root_as_its_image),
		TEST(a_machine_that_has_ended_is_known_by_its_root_folder),
		TEST(a_second_look_is_news_only_after_a_rename),
		TEST(a_damaged_database_gives_the_container_or_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
