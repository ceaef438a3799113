# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# Neither Debian nor conda-forge has a CPython for musl, so this builds Debian 12's source as Alpine
# would: a small program and a libpython, with musl as a shared library.

DEBIAN_LIBRARIES=/usr/lib/x86_64-linux-gnu

# The modules that the tests' scripts need. Debian's libz and libffi can be loaded beside musl.
musl_python_modules() {
	cat <<-END
		*static*
		_contextvars _contextvarsmodule.c
		_ctypes $(cd Modules && echo _ctypes/{_ctypes,callbacks,callproc,cfield,stgdict}.c) -Iheaders $DEBIAN_LIBRARIES/libffi.so
		_posixsubprocess _posixsubprocess.c
		_socket socketmodule.c
		_struct _struct.c
		_xxsubinterpreters _xxsubinterpretersmodule.c
		array arraymodule.c
		binascii binascii.c
		math mathmodule.c
		select selectmodule.c
		unicodedata unicodedata.c
		zlib zlibmodule.c fortify.c -Iheaders $DEBIAN_LIBRARIES/libz.so
	END
}

# Two functions of glibc's that libz calls.
musl_python_fortify() {
	cat <<-END
		#include <stdarg.h>
		#include <stdio.h>
		#pragma GCC visibility push(default)
		int __vsnprintf_chk(char *to, size_t size, int flag, size_t room, const char *format, va_list args)
		{ return vsnprintf(to, size, format, args); }
		int __snprintf_chk(char *to, size_t size, int flag, size_t room, const char *format, ...)
		{ va_list args; va_start(args, format); return vsnprintf(to, size, format, args); }
	END
}

fill_musl_python() {
	local dir=$1

	say "building Python with musl, once"
	mkdir -p "$dir"/{apt,source/headers,bin,lib}
	apt_sources bookworm | sed 's/^deb /deb-src /' >"$dir/apt/sources.list"
	quietly "$dir/apt/log" apt_in "$dir/apt" apt-get update --error-on=any
	(cd "$dir/apt" && quietly log apt_in "$dir/apt" apt-get source --only-source --tar-only python3.11)
	tar -C "$dir/source" --strip-components 1 -xf "$dir"/apt/*.orig.tar.?z
	(
		cd "$dir/source" || exit
		cp /usr/include/{zlib,zconf}.h /usr/include/x86_64-linux-gnu/ffi{,target}.h headers
		musl_python_modules >Modules/Setup.local
		musl_python_fortify >Modules/fortify.c
		# musl-gcc answers with the name of glibc's folders.
		sed -i 's/$CC --print-multiarch/true/' configure
		quietly log ./configure CC=musl-gcc OPT='-O1 -DNDEBUG' PKG_CONFIG=false --enable-shared \
			LDFLAGS=-Wl,--export-dynamic,--allow-shlib-undefined
		quietly log env -u MAKEFLAGS "LD_LIBRARY_PATH=$DEBIAN_LIBRARIES" make "-j$(nproc)" python
		mv python ../bin/python3.11
		mv libpython3.11.so.1.0 ../lib
		mv Lib ../lib/python3.11
	)
	rm -r "$dir"/{apt,source,lib/python3.11/test}
}
