# SPDX-License-Identifier: GPL-2.0-or-later
# The entry points. `make help` lists them; the rules are in mk/.

VERSION := $(shell cat VERSION)
KDIR ?= /lib/modules/$(shell uname -r)/build

.PHONY: all module clean help
.DELETE_ON_ERROR:

all: tools $(if $(wildcard $(KDIR)/Makefile),module) ## the tools, and the module if this kernel's headers are installed

module: ## nsstatedump.ko, for the kernel in KDIR
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" modules

clean: ## remove what was built
	rm -rf build
	rm -f nsstatedump.ko nsstatedump.mod* *.o .*.o .*.cmd Module.symvers modules.order module/*.o module/.*.cmd
	rm -f kernel-features.h

help: ## this list
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile mk/*.mk | expand -t 16

include $(patsubst %,mk/%.mk,config tools bpf test-programs arm64 check bench install)
