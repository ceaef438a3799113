// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump check: the module, and what loading it takes. */
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/open.h"
#include "cmd/nsdump/check.h"
#include "live/module/device.h"
#include "live/hold.h"

#define MODULE_FILE NSD_DEVICE_NAME ".ko"
#define MODULES "/lib/modules/"
#define SECURE_BOOT "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define SIGNATURE_MARK "~Module signature appended~"

struct module_file {
	char *path; /* NULL if there is none */
	char release[sizeof(((struct utsname *)NULL)->release)]; /* empty if it does not tell */
	bool installed;
	bool lacks_signature; /* a compressed one does not tell */
};

static void report_loaded(struct checkup *checkup, const struct nsd_info *info)
{
	int len = (int)strnlen(info->version, sizeof(info->version));
	const char *off = hold_silenced_by();

	if (strncmp(info->version, NSDUMP_VERSION, sizeof(info->version)) != 0)
		check_report(checkup, VERDICT_LIMITED, "module",
			     "version %.*s is loaded, and these tools are " NSDUMP_VERSION
			     "; run 'rmmod nsstatedump' and load the module of this release",
			     len, info->version);
	else
		check_report(checkup, VERDICT_OK, "module", "version %.*s is loaded", len,
			     info->version);
	if (!(info->flags & NSD_INFO_CAN_FOLLOW))
		check_report(checkup, VERDICT_LIMITED, "following",
			     "births and exits cannot be recorded; "
			     "use a kernel with CONFIG_TRACEPOINTS");
	if (!(info->flags & NSD_INFO_CAN_HOLD))
		check_report(checkup, VERDICT_LIMITED, "holding",
			     "the programs of short-lived containers may go unnamed; use a kernel "
			     "with CONFIG_KPROBES, and load the module with holding switched on");
	else if (off)
		check_report(checkup, VERDICT_LIMITED, "holding",
			     "the programs of short-lived containers may go unnamed, because the "
			     "kernel's probes are switched off; run 'echo 1 >%s'",
			     off);
}

static char *find_installed(const char *release)
{
	char pattern[PATH_MAX], *path = NULL;
	glob_t found;

	snprintf(pattern, sizeof(pattern),
		 MODULES "%s/{updates/dkms,updates,extra,kernel/extra}/" MODULE_FILE "*", release);
	if (!glob(pattern, GLOB_BRACE, NULL, &found))
		path = strdup(found.gl_pathv[0]);
	globfree(&found);
	return path;
}

static void examine(struct module_file *file)
{
	static const char key[] = "vermagic=";
	CLEANUP(buf_deinit) struct buf bytes = { 0 };
	const char *content = check_read(file->path, &bytes);
	const char *release = memmem(content, bytes.len, key, strlen(key));

	if (release) {
		release += strlen(key);
		file->lacks_signature =
			!memmem(content, bytes.len, SIGNATURE_MARK, strlen(SIGNATURE_MARK));
	} else if (file->installed) {
		release = file->path + strlen(MODULES);
	} else {
		return;
	}
	snprintf(file->release, sizeof(file->release), "%.*s", (int)strcspn(release, " /"),
		 release);
}

/* The one that modprobe would load, else one in a checkout, else one for another kernel. */
static struct module_file find_module(const char *given, const char *release)
{
	struct module_file file = { .path = given ? strdup(given) : find_installed(release) };

	file.installed = !given && file.path;
	if (!file.path)
		file.path = realpath(MODULE_FILE, NULL);
	if (!file.path)
		file.path = path_beside_program("../../" MODULE_FILE);
	if (!file.path) {
		file.path = find_installed("*");
		file.installed = file.path;
	}
	if (file.path)
		examine(&file);
	return file;
}

static void check_headers(struct checkup *checkup, const char *release)
{
	char makefile[PATH_MAX];

	snprintf(makefile, sizeof(makefile), MODULES "%s/build/Makefile", release);
	if (access(makefile, F_OK))
		check_report(checkup, VERDICT_LIMITED, "headers",
			     "this kernel's are missing, and building the module needs them; run "
			     "'apt install linux-headers-%s', or install kernel-devel",
			     release);
	else
		check_report(checkup, VERDICT_OK, "headers", "this kernel's are installed");
}

static void check_file(struct checkup *checkup, const struct module_file *file, const char *release)
{
	if (!strcmp(file->release, release)) {
		check_report(checkup, VERDICT_OK, "module file", "%s is for this kernel",
			     file->path);
		return;
	}
	if (!file->path)
		check_report(checkup, VERDICT_LIMITED, "module file",
			     "none was found; install nsstatedump-dkms, or run 'make module' in "
			     "the source folder");
	else if (!*file->release)
		check_report(
			checkup, VERDICT_LIMITED, "module file",
			"%s is compressed, or no kernel module; name an uncompressed " MODULE_FILE,
			file->path);
	else
		check_report(checkup, VERDICT_LIMITED, "module file",
			     "%s is for kernel %s, and this is %s; build it again with %s",
			     file->path, file->release, release,
			     file->installed ? "'dkms autoinstall'" : "'make clean module'");
	check_headers(checkup, release);
}

/* Why only signed modules load, or NULL. */
static const char *signing_demand(void)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };

	/* Four bytes of attributes, and the value. */
	check_read(SECURE_BOOT, &text);
	if (text.len == 5 && text.data[4] == 1)
		return "Secure Boot is on";
	if (*check_read("/sys/kernel/security/lockdown", &text) && !strstr(text.data, "[none]"))
		return "the kernel is locked down";
	if (*check_read("/sys/module/module/parameters/sig_enforce", &text) == 'Y')
		return "the kernel enforces signatures";
	return NULL;
}

static void check_signing(struct checkup *checkup, const struct module_file *file)
{
	const char *demand = signing_demand();

	if (!demand)
		return;
	check_report(checkup, VERDICT_LIMITED, "signing",
		     "%s, so the module needs a trusted signature%s; let DKMS build and sign it, "
		     "enrol its key with 'mokutil --import /var/lib/dkms/mok.pub', and reboot",
		     demand, file->lacks_signature ? ", and it has none" : "");
}

static void check_loading(struct checkup *checkup, const char *given)
{
	struct module_file file;
	struct utsname names;

	uname(&names);
	file = find_module(given, names.release);
	check_file(checkup, &file, names.release);
	check_signing(checkup, &file);
	free(file.path);
}

/* This loads no BPF program. */
static const char *stand_in(void)
{
	CLEANUP(live_close) struct live_session *session = NULL;
	struct error *err = bpf_source.open(&session);
	const char *title = err ? procfs_source.title : bpf_source.title;

	error_free(err);
	return title;
}

/* Whether this kernel loads no module at all. */
static bool report_refusal(struct checkup *checkup)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };
	const char *why;

	if (access("/proc/modules", F_OK) && !access("/proc/version", F_OK))
		why = "this kernel was built without module support; boot one with CONFIG_MODULES";
	else if (*check_read("/proc/sys/kernel/modules_disabled", &text) == '1')
		why = "kernel.modules_disabled is set; load the module earlier in the next boot";
	else
		return false;
	check_report(checkup, VERDICT_LIMITED, "module",
		     "%s stands in for it, because %s, or try it in a guest with 'make shell'",
		     stand_in(), why);
	return true;
}

void check_module(struct checkup *checkup, const char *file)
{
	CLEANUP(live_close) struct live_session *session = NULL;
	struct error *err = module_source.open(&session);
	bool absent = err && err->code != EPROTO && access("/sys/module/" NSD_DEVICE_NAME, F_OK);

	if (!err)
		report_loaded(checkup, device_info(session));
	else if (absent && report_refusal(checkup))
		absent = false;
	else
		check_report(checkup, VERDICT_LIMITED, "module", "%s stands in for it: %s",
			     stand_in(), err->message);
	if (absent || file)
		check_loading(checkup, file);
	error_free(err);
}
