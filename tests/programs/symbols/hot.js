// SPDX-License-Identifier: GPL-2.0-or-later
// Spends its time in two functions. The second is compiled when the first has finished.
function burn(work) {
  for (let round = 0; round < 100; round++) work();
}

burn(function hotEarly() {
  let x = 0;
  for (let i = 0; i < 3e6; i++) x = (x * 31 + i) | 0;
  return x;
});

burn(function hotLate() {
  let x = 1;
  for (let i = 0; i < 3e6; i++) x = (x * 17) ^ i;
  return x;
});
