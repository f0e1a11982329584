// Times the explorer as a user meets it: from a change of control until the answer is drawn.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { launchBrowser, openPage, ROOT, serve, weir } from "./support.js";

/** @param {string} declaration @param {number} reads @param {string} element */
function readingKernel(declaration, reads, element) {
  return `kernel void k(global const char *restrict in, global int *restrict out, int n) {
  local char __attribute__((numbanks(4))) ${declaration};
  for (int i = 0; i < n; i++) ((local char *)a)[i] = in[i];
  #pragma unroll 1
  for (int i = 0; i < n; i++) {
    int sum = 0;
    #pragma unroll
    for (int r = 0; r < ${reads}; r++) sum += ${element};
    out[i] = sum;
  }
}`;
}

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "weir-bench-"));
fs.writeFileSync(path.join(folder, "256 reads.cl"), readingKernel("a[256][16]", 256, "a[r][(i + r) & 15]"));
fs.writeFileSync(path.join(folder, "million.cl"), readingKernel("a[1024][1024]", 4, "a[r][i & 1023]"));
const CASES = [
  [path.join(ROOT, "tests/cases/memory/explorer_demo.cl"), "table"],
  [path.join(ROOT, "tests/cases/memory/banked_struct.cl"), "window"],
  ["256 reads.cl", "a"],
  ["million.cl", "a"],
];

/** Runs in the page. Each of these choices is new to the server. */
async function timeChanges() {
  const times = [];
  for (const [name, texts] of Object.entries({
    numbanks: ["1", "2", "16", "4"],
    max_replicates: ["2", "4", "8"],
  })) {
    for (const text of texts) {
      const select = /** @type {HTMLSelectElement} */ (document.querySelector(`select[aria-label=${name}]`));
      const start = performance.now();
      select.value = text;
      select.dispatchEvent(new Event("change"));
      await new Promise((done) => {
        const watcher = new MutationObserver(
          () => document.body.ariaBusy === "false" && done(watcher.disconnect()),
        );
        watcher.observe(document.body, { attributes: true });
      });
      document.body.getBoundingClientRect();
      times.push(Math.round(performance.now() - start));
    }
  }
  return times.sort((a, b) => a - b);
}

const browser = await launchBrowser();
for (const [file, array] of CASES) {
  const start = performance.now();
  weir(folder, "explore", file, "--sweep", array);
  const seconds = ((performance.now() - start) / 1000).toFixed(1);
  /** @type {Function[]} */
  const endings = [];
  const scope = {
    after: (/** @type {Function | undefined} */ ending) => void (ending && endings.unshift(ending)),
  };
  const page = await openPage(scope, browser, await serve(scope, folder, file));
  await page.waitForSelector(".point");
  const times = await page.evaluate(timeChanges);
  console.log(
    `${path.basename(file)}: a change ${times[3]} ms (median), ${times.at(-1)} ms (most); a sweep ${seconds} s`,
  );
  for (const ending of endings) await ending();
}
await browser.close();
fs.rmSync(folder, { recursive: true });
