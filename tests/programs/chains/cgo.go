// SPDX-License-Identifier: GPL-2.0-or-later

// Works for a moment in C, which Go calls, and in Go, which that C calls back.
package main

/*
extern void callback(void);

static volatile long sink;

__attribute__((noipa)) static void c_leaf(void) { sink++; }

__attribute__((noipa)) static void c_middle(void)
{
	for (int i = 0; i < 200; i++)
		c_leaf();
	callback();
	sink++;
}
*/
import "C"

var sink int

//go:noinline
func leaf() { sink++ }

//export callback
func callback() {
	for i := 0; i < 200; i++ {
		leaf()
	}
}

//go:noinline
func inC() {
	for i := 0; i < 15000; i++ {
		C.c_middle()
	}
}

func main() { inC() }
