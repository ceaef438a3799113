// SPDX-License-Identifier: GPL-2.0-or-later
// Usage: node --expose-gc churn.js ROUNDS [stay]
// Runs a new function in each round, and has it collected, so that its address is reused. The
// process bears that function's name meanwhile. With "stay" it does not exit, and so never flushes.
/* global gc */
const comm = require("fs").openSync("/proc/self/comm", "w");

for (let round = 0; round < Number(process.argv[2]); round++) {
  const work = new Function(`return function round${round}() {
    let x = ${round};
    for (let i = 0; i < 1e5; i++) x = (x * 31 + i) | 0;
    return x;
  }`)();

  require("fs").writeSync(comm, work.name);
  for (let i = 0; i < 60; i++) work();
  if (round % 2) gc();
}
if (process.argv[3]) {
  require("fs").writeSync(comm, "staying");
  setInterval(() => {}, 1e6);
}
