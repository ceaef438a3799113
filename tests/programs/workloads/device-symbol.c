// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints "ADDRESS START LENGTH NAME MODULE" for each hexadecimal address on standard input. */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include <nsstatedump/abi.h>

int main(void)
{
	struct nsd_symbol symbol = { 0 };
	struct nsd_symbol_args args = { .size = sizeof(args), .symbol = (uintptr_t)&symbol };
	int fd = open(NSD_DEVICE_PATH, O_RDONLY);

	if (fd < 0)
		err(1, NSD_DEVICE_PATH);
	while (scanf("%llx%*[^\n]", &args.address) == 1) {
		if (ioctl(fd, NSD_IOC_SYMBOL, &args))
			err(1, "NSD_IOC_SYMBOL");
		printf("%016llx %016llx %llu %s [%s]\n", args.address, symbol.start, symbol.length,
		       *symbol.name ? symbol.name : "-", symbol.module);
	}
	return 0;
}
