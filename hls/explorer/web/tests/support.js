// Starts weir and Chromium for the tests. WEIR names the program, and CHROMIUM the browser.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

/** @typedef {import("node:test").TestContext} Test */
/** @typedef {import("playwright-core").Page} Page */

export const ROOT = fileURLToPath(new URL("../../../..", import.meta.url));
export const WEIR = process.env.WEIR ?? path.join(ROOT, "target/debug/weir");
const PATIENCE_MILLISECONDS = 120_000;

export function launchBrowser() {
  const onPath = (process.env.PATH ?? "").split(":").map((folder) => path.join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find((file) => fs.existsSync(file));
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** A folder that ends with the test. @param {Test} test @param {Record<string, string | Buffer>} files */
export function folderWith(test, files) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "weir pages "));
  test.after(() => fs.rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), text);
  return folder;
}

/** A kernel of the repository and its job, as files to copy. @param {string} stem */
export function kernelFiles(stem) {
  const entry = (/** @type {string} */ file) => [path.basename(file), fs.readFileSync(path.join(ROOT, file))];
  return Object.fromEntries([entry(`${stem}.cl`), entry(`${stem}.toml`)]);
}

/** @param {string} folder @param {string[]} words */
export function weir(folder, ...words) {
  return execFileSync(WEIR, words, { cwd: folder, encoding: "utf8" });
}

/** Gives the page's address. @param {Pick<Test, "after">} test @param {string} folder @param {string[]} words */
export async function serve(test, folder, ...words) {
  const server = spawn(WEIR, ["explore", "--no-open", ...words], {
    cwd: folder,
    stdio: ["ignore", "pipe", "ignore"],
  });
  test.after(() => server.kill());
  const [line] = await Promise.race([once(server.stdout, "data"), once(server, "exit")]);
  assert.match(`${line}`, /^http:\/\/127\.0\.0\.1:\d+\/\n$/);
  return `${line}`.trim();
}

/**
 * The test fails if the page throws, breaks its content policy or asks for anything from elsewhere.
 * @param {Pick<Test, "after">} test @param {import("playwright-core").Browser} browser @param {string} url
 */
export async function openPage(test, browser, url) {
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
  /** @type {string[]} */
  const faults = [];
  page.setDefaultTimeout(PATIENCE_MILLISECONDS);
  page.on("pageerror", (error) => faults.push(`${error}`));
  page.on(
    "console",
    (message) => message.text().includes("Content Security Policy") && faults.push(message.text()),
  );
  page.on("request", (request) => request.url().startsWith(url) || faults.push(`fetched ${request.url()}`));
  test.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

/** @param {Page} page @param {string} name */
export function region(page, name) {
  return page.getByRole("region", { name, exact: true });
}

/** @param {Page} page */
export async function assertFitsNarrowWindow(page) {
  await page.setViewportSize({ width: 390, height: 800 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
}

/** A kernel with markup wherever a user's text can stand. */
export const MARKUP = {
  name: "<img src=x onerror=document.body.remove()>.cl",
  comment: "</script><script>document.body.remove()</script><!-- <b id=injected>",
  get text() {
    return `// ${this.comment}
__kernel void k(__global int *restrict out, int n) {
  __local int __attribute__((numbanks(1), merge("<i id=injected>", "depth"))) a$b[64];
  for (int i = 0; i < 64; i++) a$b[i] = i * n;
  for (int i = 0; i < n; i++) out[i] = a$b[(7 * i) & 63];
}
`;
  },
};
