// SPDX-License-Identifier: GPL-2.0-only
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>

#include "device.h"
#include "ioctl.h"
#include "session.h"

static int device_open(struct inode *inode, struct file *file)
{
	struct nsd_session *session = nsd_session_create(file->f_path.dentry);

	if (IS_ERR(session))
		return PTR_ERR(session);
	file->private_data = session;
	return stream_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	nsd_session_destroy(file->private_data);
	return 0;
}

static ssize_t device_read(struct kiocb *iocb, struct iov_iter *to)
{
	struct file *file = iocb->ki_filp;

	/* Before the session's mutex too, which a stranger has no business waiting for. */
	if (!nsd_session_allows(file->private_data))
		return -EPERM;
	return nsd_session_read(file->private_data, to, !(file->f_flags & O_NONBLOCK));
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct nsd_session *session = file->private_data;

	if (!nsd_session_allows(session))
		return EPOLLERR;
	poll_wait(file, &session->readers, table);
	return nsd_session_is_readable(session) ? EPOLLIN | EPOLLRDNORM : 0;
}

static long device_ioctl(struct file *file, unsigned int request, unsigned long argument)
{
	if (!nsd_session_allows(file->private_data))
		return -EPERM;
	return nsd_ioctl(file->private_data, request, (void __user *)argument);
}

static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.read_iter = device_read,
	.poll = device_poll,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = NSD_DEVICE_NAME,
	.fops = &device_operations,
	.mode = 0600,
};

int nsd_device_register(void)
{
	return misc_register(&device);
}

void nsd_device_unregister(void)
{
	misc_deregister(&device);
}
