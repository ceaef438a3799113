/* SPDX-License-Identifier: GPL-2.0-only */
/* /dev/nsstatedump. An open session pins the module. */
#ifndef NSD_DEVICE_H
#define NSD_DEVICE_H

int nsd_device_register(void);
void nsd_device_unregister(void);

#endif
