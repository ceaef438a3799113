// SPDX-License-Identifier: GPL-2.0-or-later
/* The source component: tells babeltrace2 which inputs are ours, and gives each a port. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "babeltrace/plugin.h"
#include "capture/reader.h"

/* A pipe cannot be looked into without consuming it, so any other claim to it wins. */
#define WEIGHT_PIPE 0.25
#define WEIGHT_CAPTURE 1.0

static double weigh(const char *path)
{
	char magic[MAGIC_SIZE];
	AUTO_CLOSE int fd = -1;
	struct stat st;
	ssize_t got;

	if (stat(path, &st))
		return 0;
	if (S_ISFIFO(st.st_mode) || (S_ISSOCK(st.st_mode) && !strcmp(path, "/dev/stdin")))
		return WEIGHT_PIPE;
	if (!S_ISREG(st.st_mode))
		return 0;
	fd = strcmp(path, "/dev/stdin") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
	/* Captures are private to their owner: claiming one lets the user hear why it fails. */
	if (fd < 0)
		return errno == EACCES ? WEIGHT_PIPE : 0;
	got = pread(fd, magic, sizeof(magic), 0);
	return got == sizeof(magic) && capture_has_magic(magic, sizeof(magic)) ? WEIGHT_CAPTURE : 0;
}

static const char *string_param(const bt_value *params, const char *name)
{
	const bt_value *value = NULL;

	if (bt_value_is_map(params))
		value = bt_value_map_borrow_entry_value_const(params, name);
	return value && bt_value_is_string(value) ? bt_value_string_get(value) : "";
}

/*
 * Each argument is first offered as a string. The files of a folder come as files, and are passed
 * over: a capture that lies beside a trace was not asked for.
 */
bt_component_class_query_method_status capture_query(bt_self_component_class_source *class,
						     bt_private_query_executor *executor,
						     const char *object, const bt_value *params,
						     void *data, const bt_value **result)
{
	bool is_argument = !strcmp(string_param(params, "type"), "string");

	if (strcmp(object, "babeltrace.support-info") != 0)
		return BT_COMPONENT_CLASS_QUERY_METHOD_STATUS_UNKNOWN_OBJECT;
	*result = bt_value_real_create_init(is_argument ? weigh(string_param(params, "input")) : 0);
	return *result ? BT_COMPONENT_CLASS_QUERY_METHOD_STATUS_OK :
			 BT_COMPONENT_CLASS_QUERY_METHOD_STATUS_MEMORY_ERROR;
}

static struct error *add_ports(bt_self_component_source *self, const bt_value *inputs)
{
	for (uint64_t i = 0; i < bt_value_array_get_length(inputs); i++) {
		const bt_value *path = bt_value_array_borrow_element_by_index_const(inputs, i);
		char name[32] = "out";

		if (!bt_value_is_string(path))
			return error_new(EINVAL, "the parameter 'inputs' must hold paths");
		if (i)
			snprintf(name, sizeof(name), "out%llu", (u64)i);
		if (bt_self_component_source_add_output_port(
			    self, name, (void *)bt_value_string_get(path), NULL))
			return error_oom();
	}
	return NULL;
}

bt_component_class_initialize_method_status
capture_initialize(bt_self_component_source *self, bt_self_component_source_configuration *config,
		   const bt_value *params, void *data)
{
	bt_self_component *component = bt_self_component_source_as_self_component(self);
	const bt_value *inputs = bt_value_map_borrow_entry_value_const(params, "inputs");
	struct error *err = check_params(params, (const char *[]){ "inputs", NULL });

	if (!err && (!inputs || !bt_value_is_array(inputs) || bt_value_array_is_empty(inputs)))
		err = error_new(EINVAL, "no capture is named; give inputs=[\"PATH\"]");
	err = err ?: add_ports(self, inputs);
	if (err)
		return fail_component(component, err);
	/* The ports point into it. */
	bt_value_get_ref(inputs);
	bt_self_component_set_data(component, (void *)inputs);
	return METHOD_OK;
}

void capture_finalize(bt_self_component_source *self)
{
	bt_value_put_ref(
		bt_self_component_get_data(bt_self_component_source_as_self_component(self)));
}
