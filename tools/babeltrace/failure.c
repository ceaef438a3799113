// SPDX-License-Identifier: GPL-2.0-or-later
/* Our errors as babeltrace2's. */
#include <errno.h>
#include <string.h>

#include "babeltrace/plugin.h"
#include "base/text.h"

static const char *printable(struct buf *buf, struct error *err)
{
	text_add_printable(buf, err->message);
	error_free(err);
	return buf_str(buf);
}

int fail_component(bt_self_component *component, struct error *err)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };

	if (!err)
		return METHOD_OK;
	BT_CURRENT_THREAD_ERROR_APPEND_CAUSE_FROM_COMPONENT(component, "%s", printable(&text, err));
	return METHOD_ERROR;
}

int fail_iterator(bt_self_message_iterator *iterator, struct error *err)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };

	if (!err)
		return METHOD_OK;
	BT_CURRENT_THREAD_ERROR_APPEND_CAUSE_FROM_MESSAGE_ITERATOR(iterator, "%s",
								   printable(&text, err));
	return METHOD_ERROR;
}

struct param_check {
	const char *const *known;
	struct error *err;
};

static bt_value_map_foreach_entry_const_func_status check_param(const char *key,
								const bt_value *value, void *data)
{
	struct param_check *check = data;
	const char *const *name = check->known;

	while (*name && strcmp(*name, key) != 0)
		name++;
	if (!*name && !check->err)
		check->err = error_new(
			EINVAL, "unknown parameter '%s'; see babeltrace2 help nsstatedump", key);
	return BT_VALUE_MAP_FOREACH_ENTRY_CONST_FUNC_STATUS_OK;
}

struct error *check_params(const bt_value *params, const char *const *known)
{
	struct param_check check = { .known = known };

	bt_value_map_foreach_entry_const(params, check_param, &check);
	return check.err;
}
