import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import {
  assertFitsNarrowWindow,
  folderWith,
  kernelFiles,
  launchBrowser,
  MARKUP,
  openPage,
  region,
  weir,
} from "./support.js";

const browser = await launchBrowser();
after(() => browser.close());

/** @param {import("node:test").TestContext} t @param {Record<string, string | Buffer>} files @param {string[]} words */
async function reportOf(t, files, ...words) {
  const folder = folderWith(t, files);
  weir(folder, ...words, "-o", "out");
  for (const name of Object.keys(files)) fs.rmSync(path.join(folder, name));
  const page = await openPage(t, browser, pathToFileURL(path.join(folder, "out/report.html")).href);
  return {
    page,
    json: (/** @type {string} */ name) => JSON.parse(fs.readFileSync(path.join(folder, "out", name), "utf8")),
  };
}

test("after a run, the report says what collides and where the cycles went", async (t) => {
  const { page, json } = await reportOf(
    t,
    kernelFiles("tests/cases/memory/explorer_demo"),
    "run",
    "explorer_demo.toml",
  );
  const run = await region(page, "Where the cycles went").innerText();
  assert.ok(run.includes(`${json("run.json").cycles.toLocaleString("en-US")} cycles`));
  assert.match(run, /for a port of table/);
  assert.match(await region(page, "Loops").innerText(), /Loop on line 11[\s\S]*because of a port of table/);
  await region(page, "Memories").getByText("8 reads on line 15 share").waitFor();
  assert.equal(await page.locator(".cell").count(), 128);
  assert.match(await region(page, "Load and store units").innerText(), /load\sin[\s\S]*store\sout/);
  assert.match(await region(page, "Parallelism").innerText(), /Limited by/);
  assert.match((await region(page, "Schedule").textContent()) ?? "", /load table/);
  await region(page, "Area by line").getByRole("button", { name: "line 15" }).press("Enter");
  assert.match(await page.locator(".line.current").innerText(), /sum \+= table/);
  await assertFitsNarrowWindow(page);
});

test("kernels and channels make a graph, and a recurrence is drawn on the source", async (t) => {
  const text = `#pragma OPENCL EXTENSION cl_intel_channels : enable
channel float samples __attribute__((depth(8)));
kernel void feed(global const float *restrict in, int n) {
  for (int i = 0; i < n; i++) write_channel_intel(samples, in[i]);
}
kernel void settle(global float *restrict out, int n) {
  float level = 1;
  for (int i = 0; i < n; i++) {
    float ratio = read_channel_intel(samples) / level;
    level = ratio + 1;
  }
  *out = level;
}`;
  const { page } = await reportOf(t, { "k.cl": text }, "compile", "k.cl");
  assert.equal(await page.locator(".edge text").textContent(), "samples");
  assert.match(await region(page, "Loops").innerText(), /recurrence.*float divide \(line 9\)/);
  assert.equal(await page.locator(".recurrence path").count(), 2);
  await page.getByRole("button", { name: "Kernel feed" }).press("Enter");
  assert.match(await region(page, "Loops").innerText(), /Loop on line 4/);
  assert.equal(await page.locator(".recurrence path").count(), 0);
});

test("markup in names and comments stays text", async (t) => {
  const { page } = await reportOf(t, { [MARKUP.name]: MARKUP.text }, "compile", MARKUP.name);
  assert.ok((await page.title()).startsWith(MARKUP.name));
  assert.ok((await region(page, "Source").innerText()).includes(MARKUP.comment));
  await region(page, "Memories").locator(".cell").first().waitFor();
  assert.equal(await page.locator("#injected, img").count(), 0);
});
