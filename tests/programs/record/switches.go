// SPDX-License-Identifier: GPL-2.0-or-later

// Works for a moment in C, in Go that C calls back, in the garbage collector, and below 1,000 calls.
package main

/*
#include <pthread.h>

extern void callback(void);

static volatile long sink;

// It uses the frame pointer's register for something else, as optimized C may.
__attribute__((noipa)) static void c_leaf(void)
{
	for (int i = 0; i < 1000000; i++)
		sink++;
#ifdef __x86_64__
	__asm__ volatile("mov $3000000, %%ebp; 1: dec %%ebp; jnz 1b" : : : "rbp", "cc");
#endif
}

static void c_caller(void) { c_leaf(); sink++; }

__attribute__((noipa)) static void *c_calls_back(void *unused)
{
	callback();
	sink++;
	return unused;
}

static void c_thread(void)
{
	pthread_t thread;

	if (!pthread_create(&thread, NULL, c_calls_back, NULL))
		pthread_join(thread, NULL);
}
*/
import "C"

import (
	"runtime"
	"time"
)

var sink int
var kept []*[4]int

func repeat(work func()) {
	for start := time.Now(); time.Since(start) < time.Second/5; {
		work()
	}
}

//go:noinline
func inC() { C.c_caller() }

//go:noinline
func calledBack() {
	for i := 0; i < 2000000; i++ {
		sink ^= i
	}
}

//export callback
func callback() { calledBack() }

//go:noinline
func throughC() { C.c_calls_back(nil) }

//go:noinline
func leaf() {
	for i := 0; i < 2000000; i++ {
		sink += i
	}
}

//go:noinline
func descend(left int) {
	if left > 1 {
		descend(left - 1)
	} else {
		leaf()
	}
	sink++
}

func main() {
	repeat(inC)
	repeat(throughC)
	repeat(func() { C.c_thread() })
	repeat(func() { descend(1000) })
	for i := 0; i < 20000; i++ {
		kept = append(kept, new([4]int))
	}
	repeat(runtime.GC)
}
