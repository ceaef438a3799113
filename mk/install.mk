# SPDX-License-Identifier: GPL-2.0-or-later
# Installing, and the release tarball. docs/install.md describes the variables.

.PHONY: install uninstall install-dkms uninstall-dkms dist

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DKMSDIR ?= /usr/src/nsstatedump-$(VERSION)
UNITDIR ?= $(PREFIX)/lib/systemd/system
MAY_WRITE_ETC = $(or $(DESTDIR),$(shell [ ! -w /etc ] || echo yes))
SYSCONFDIR ?= $(if $(and $(filter /usr /usr/local,$(PREFIX)),$(MAY_WRITE_ETC)),,$(PREFIX))/etc

# babeltrace2 looks in its own directory and in one under $HOME, whatever our prefix is.
BABELTRACE_LIBDIR = $(shell $(PKG_CONFIG) --variable=libdir babeltrace2 2>/dev/null)
INSTALLS_SYSTEM_WIDE = $(shell case '$(PREFIX)/' in ("$${HOME:-none}"/*) ;; \
	(*) [ -z '$(DESTDIR)' -a ! -w '$(BABELTRACE_LIBDIR)' ] || echo yes ;; esac)
PLUGINDIR ?= $(if $(INSTALLS_SYSTEM_WIDE),$(BABELTRACE_LIBDIR),$(HOME)/.local/lib)/babeltrace2/plugins

INSTALL_ENVIRONMENT = $(foreach name,O VERSION DESTDIR PREFIX BINDIR LIBDIR INCLUDEDIR DATADIR \
	MANDIR PLUGINDIR DKMSDIR UNITDIR SYSCONFDIR,$(name)='$($(name))')

install: tools ## the tools, library, plugin, service and man pages, under PREFIX and DESTDIR
uninstall: ## remove them again
install-dkms: ## the module's source, for DKMS
uninstall-dkms: ## remove it again

install uninstall install-dkms uninstall-dkms:
	@$(INSTALL_ENVIRONMENT) scripts/install $@

DIST = nsstatedump-$(VERSION)

dist: ## build/nsstatedump-VERSION.tar.gz, from the files that git tracks
	@mkdir -p $(O)
	git ls-files -z >$(O)/dist-files
	tar --null -T $(O)/dist-files --transform 's,^,$(DIST)/,S' --owner=0 --group=0 --numeric-owner \
		--mode=go=rX,u+w --mtime=@$$(git log -1 --format=%ct) -czf $(O)/$(DIST).tar.gz
