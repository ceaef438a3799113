// SPDX-License-Identifier: GPL-2.0-or-later

// Works for a moment in each of several known chains of calls.
package main

import "runtime"

var sink int
var kept []byte

//go:noinline
func leaf() { sink++ }

//go:noinline
func roomy() {
	var room [2000]int

	room[sink&7] = 1
	leaf()
	sink += room[3]
}

//go:noinline
func middle() { leaf(); sink++ }

//go:noinline
func inCalls() {
	for i := 0; i < 1500000; i++ {
		middle()
		if i&63 == 0 {
			roomy()
		}
	}
}

//go:noinline
func descend(left int) {
	if left > 1 {
		descend(left - 1)
	} else {
		inCalls()
	}
	sink++
}

// The collector runs on the system stack.
//
//go:noinline
func inRuntime() {
	for i := 0; i < 20000; i++ {
		kept = make([]byte, 1000)
	}
	runtime.GC()
}

func main() {
	done := make(chan bool)

	inCalls()
	inRuntime()
	go func() { descend(1000); done <- true }()
	<-done
}
