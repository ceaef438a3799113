// SPDX-License-Identifier: GPL-2.0-or-later
// Spends a second of CPU time in each of two functions. The second is compiled late.
function burn(work) {
	const start = process.cpuUsage();
	while (process.cpuUsage(start).user < 1e6)
		work();
}

burn(function hotEarly() { let x = 0; for (let i = 0; i < 3e6; i++) x = (x * 31 + i) | 0; return x; });
burn(eval('(function hotLate() { let x = 1; for (let i = 0; i < 3e6; i++) x = (x * 17 ^ i) | 0; return x; })'));
