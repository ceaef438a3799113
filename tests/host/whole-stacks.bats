#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Stacks of programs without frame pointers reach their first function, and skip no caller.

load ../lib/common
load ../lib/symbols

setup() {
	begin
	cat >nested.c <<-'EOF'
		#include <pthread.h>
		#include <signal.h>
		#include <stdlib.h>
		#include <time.h>
		#define KEEP __attribute__((noinline))
		static volatile long sink;
		KEEP void leaf(void) { for (int i = 0; i < 2000000; i++) sink++; }
		KEEP void on_signal(int number) { leaf(); sink++; }
		KEEP int order(const void *a, const void *b) { raise(SIGUSR1); return 0; }
		KEEP void *work(void *unused)
		{
			int pair[2] = { 0 };

			for (int i = 0; i < 50; i++)
				qsort(pair, 2, sizeof(int), order);
			return NULL;
		}
		int main(int argc, char **argv)
		{
			pthread_t thread;

			sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal }, NULL);
			work(NULL);
			pthread_create(&thread, NULL, work, NULL);
			return pthread_join(thread, NULL);
		}
	EOF
}

# assert_whole PROGRAM PATTERN: nine in ten of its stacks are whole, and as many match.
assert_whole() {
	perf record -N -e cpu-clock:u --call-graph dwarf -o probe.data true 2>/dev/null ||
		skip "this user may not run perf record --call-graph dwarf"
	perf record -N -e cpu-clock:u -F 499 -m 1024 --buildid-mmap --call-graph dwarf,16384 "./$1"
	nsdump report -i perf.data --json | jq -e '.samples > 10 and .cut_samples * 10 < .samples'
	nsdump export -i perf.data --format folded | tee /dev/stderr |
		awk -v pattern="$2" '{ all += $NF } $0 ~ pattern { good += $NF } END { exit good * 10 < all * 9 }'
}

NESTED=';work;.*;order;.*;on_signal;leaf '

@test "glibc, in a thread and a signal handler" {
	gcc -O2 -pthread -o nested nested.c
	assert_whole nested "$NESTED"
}

@test "musl, which has no unwind tables, shared and static" {
	musl-gcc -O2 -o nested nested.c
	assert_whole nested "$NESTED"
	musl-gcc -O2 -static -o nested nested.c
	assert_whole nested "$NESTED"
}

@test "a program that was built without unwind tables, or has them only in .debug_frame" {
	gcc -O2 -pthread -fno-asynchronous-unwind-tables -o nested nested.c
	assert_whole nested "$NESTED"
	gcc -O2 -g -gz -pthread -fno-asynchronous-unwind-tables -o nested nested.c
	assert_whole nested "$NESTED"
}

@test "a program without section headers" {
	gcc -O2 -pthread -rdynamic -o nested nested.c
	llvm-objcopy --strip-sections nested
	assert_whole nested "$NESTED"
}

@test "stripped Go keeps the caller of a leaf that has no frame" {
	cat >leaf.go <<-'EOF'
		package main

		var sink int

		//go:noinline
		func leaf() {
			for i := 0; i < 300000000; i++ {
				sink += i
			}
		}

		//go:noinline
		func caller() { leaf(); sink++ }

		func main() { caller() }
	EOF
	go build -ldflags='-s -w' leaf.go
	assert_whole leaf ';runtime.goexit;runtime.main;main.main;main.caller;main.leaf '
}
