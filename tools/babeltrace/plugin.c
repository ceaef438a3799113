// SPDX-License-Identifier: GPL-2.0-or-later
/* Registers the plugin's component classes. */
#include "babeltrace/plugin.h"

#include "babeltrace/mip1.h"

static bt_component_class_get_supported_mip_versions_method_status
source_versions(bt_self_component_class_source *class, const bt_value *params, void *data,
		bt_logging_level level, bt_integer_range_set_unsigned *versions)
{
	return (int)bt_integer_range_set_unsigned_add_range(versions, 0, MIP_MAX);
}

static bt_component_class_get_supported_mip_versions_method_status
filter_versions(bt_self_component_class_filter *class, const bt_value *params, void *data,
		bt_logging_level level, bt_integer_range_set_unsigned *versions)
{
	return (int)bt_integer_range_set_unsigned_add_range(versions, 0, MIP_MAX);
}

BT_PLUGIN_MODULE();

BT_PLUGIN(nsstatedump);
BT_PLUGIN_DESCRIPTION("Tasks and their ids in every PID namespace");
BT_PLUGIN_LICENSE("GPL-2.0-or-later");

BT_PLUGIN_SOURCE_COMPONENT_CLASS(capture, capture_next);
BT_PLUGIN_SOURCE_COMPONENT_CLASS_DESCRIPTION(capture,
					     "Read nsstatedump captures from files or pipes.");
BT_PLUGIN_SOURCE_COMPONENT_CLASS_HELP(capture,
				      "Parameter: inputs=[PATH...]\n"
				      "Example: nsdump-read --follow | babeltrace2 /dev/stdin");
BT_PLUGIN_SOURCE_COMPONENT_CLASS_GET_SUPPORTED_MIP_VERSIONS_METHOD(capture, source_versions);
BT_PLUGIN_SOURCE_COMPONENT_CLASS_QUERY_METHOD(capture, capture_query);
BT_PLUGIN_SOURCE_COMPONENT_CLASS_INITIALIZE_METHOD(capture, capture_initialize);
BT_PLUGIN_SOURCE_COMPONENT_CLASS_FINALIZE_METHOD(capture, capture_finalize);
BT_PLUGIN_SOURCE_COMPONENT_CLASS_MESSAGE_ITERATOR_CLASS_INITIALIZE_METHOD(
	capture, capture_iterator_initialize);
BT_PLUGIN_SOURCE_COMPONENT_CLASS_MESSAGE_ITERATOR_CLASS_FINALIZE_METHOD(capture,
									capture_iterator_finalize);
BT_PLUGIN_SOURCE_COMPONENT_CLASS_MESSAGE_ITERATOR_CLASS_SEEK_BEGINNING_METHODS(capture,
									       capture_rewind,
									       capture_can_rewind);

BT_PLUGIN_FILTER_COMPONENT_CLASS(ids, ids_next);
BT_PLUGIN_FILTER_COMPONENT_CLASS_DESCRIPTION(
	ids, "Add host ids, inner ids and the container to events.");
BT_PLUGIN_FILTER_COMPONENT_CLASS_HELP(
	ids, "Parameters: capture=PATH, and optionally ns=NS, id=FIELD, clock=CLOCK\n"
	     "Example: babeltrace2 TRACE -c filter.nsstatedump.ids -p 'capture=\"ids.nsdump\"'");
BT_PLUGIN_FILTER_COMPONENT_CLASS_GET_SUPPORTED_MIP_VERSIONS_METHOD(ids, filter_versions);
BT_PLUGIN_FILTER_COMPONENT_CLASS_INITIALIZE_METHOD(ids, ids_initialize);
BT_PLUGIN_FILTER_COMPONENT_CLASS_FINALIZE_METHOD(ids, ids_finalize);
BT_PLUGIN_FILTER_COMPONENT_CLASS_MESSAGE_ITERATOR_CLASS_INITIALIZE_METHOD(ids,
									  ids_iterator_initialize);
BT_PLUGIN_FILTER_COMPONENT_CLASS_MESSAGE_ITERATOR_CLASS_FINALIZE_METHOD(ids, ids_iterator_finalize);
BT_PLUGIN_FILTER_COMPONENT_CLASS_MESSAGE_ITERATOR_CLASS_SEEK_BEGINNING_METHODS(ids, ids_rewind,
									       ids_can_rewind);
