/* SPDX-License-Identifier: GPL-2.0-only */
/* The requests of abi.h: their arguments are copied, checked and given defaults here. */
#ifndef NSD_IOCTL_H
#define NSD_IOCTL_H

#include "session.h"

long nsd_ioctl(struct nsd_session *session, unsigned int request, void __user *argument);

#endif
