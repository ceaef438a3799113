/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The methods of the plugin's component classes, and what they share. See docs/babeltrace.md. */
#ifndef NSDUMP_BABELTRACE_PLUGIN_H
#define NSDUMP_BABELTRACE_PLUGIN_H

#include <babeltrace2/babeltrace.h>

#include "base/error.h"

/* The method statuses of babeltrace2 have these values in common. */
#define METHOD_OK 0
#define METHOD_ERROR (-1)

/* These hand @err to babeltrace2, and free it. METHOD_OK if it is NULL, else METHOD_ERROR. */
int fail_component(bt_self_component *component, struct error *err);
int fail_iterator(bt_self_message_iterator *iterator, struct error *err);

/* Refuses parameters whose names are not among @known, which ends with NULL. */
struct error *check_params(const bt_value *params, const char *const *known);

/* source.nsstatedump.capture */
bt_component_class_query_method_status capture_query(bt_self_component_class_source *class,
						     bt_private_query_executor *executor,
						     const char *object, const bt_value *params,
						     void *data, const bt_value **result);
bt_component_class_initialize_method_status
capture_initialize(bt_self_component_source *self, bt_self_component_source_configuration *config,
		   const bt_value *params, void *data);
void capture_finalize(bt_self_component_source *self);

bt_message_iterator_class_initialize_method_status
capture_iterator_initialize(bt_self_message_iterator *self,
			    bt_self_message_iterator_configuration *config,
			    bt_self_component_port_output *port);
void capture_iterator_finalize(bt_self_message_iterator *self);
bt_message_iterator_class_next_method_status capture_next(bt_self_message_iterator *self,
							  bt_message_array_const messages,
							  uint64_t capacity, uint64_t *count);
bt_message_iterator_class_can_seek_beginning_method_status
capture_can_rewind(bt_self_message_iterator *self, bt_bool *can);
bt_message_iterator_class_seek_beginning_method_status
capture_rewind(bt_self_message_iterator *self);

/* filter.nsstatedump.ids */
bt_component_class_initialize_method_status
ids_initialize(bt_self_component_filter *self, bt_self_component_filter_configuration *config,
	       const bt_value *params, void *data);
void ids_finalize(bt_self_component_filter *self);

bt_message_iterator_class_initialize_method_status
ids_iterator_initialize(bt_self_message_iterator *self,
			bt_self_message_iterator_configuration *config,
			bt_self_component_port_output *port);
void ids_iterator_finalize(bt_self_message_iterator *self);
bt_message_iterator_class_next_method_status ids_next(bt_self_message_iterator *self,
						      bt_message_array_const messages,
						      uint64_t capacity, uint64_t *count);
bt_message_iterator_class_can_seek_beginning_method_status
ids_can_rewind(bt_self_message_iterator *self, bt_bool *can);
bt_message_iterator_class_seek_beginning_method_status ids_rewind(bt_self_message_iterator *self);

#endif
