import assert from "node:assert/strict";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { after, test } from "node:test";
import {
  assertFitsNarrowWindow,
  folderWith,
  kernelFiles,
  launchBrowser,
  MARKUP,
  openPage,
  region,
  serve,
  weir,
} from "./support.js";

/** @typedef {import("playwright-core").Page} Page */

const browser = await launchBrowser();
after(() => browser.close());

const DEMO = kernelFiles("tests/cases/memory/explorer_demo");
const BY_ROW = "Bank on index 1 of 2, which has 8 values";

/** @param {import("node:test").TestContext} t @param {Record<string, string | Buffer>} files @param {string[]} words */
async function explore(t, files, ...words) {
  const folder = folderWith(t, files);
  const url = await serve(t, folder, ...words);
  const page = await openPage(t, browser, url);
  await settled(page);
  return {
    url,
    page,
    folder,
    read: (/** @type {string} */ name) => fs.readFileSync(path.join(folder, name)),
  };
}

/** @param {Page} page */
function settled(page) {
  return page.waitForSelector("body[aria-busy=false]");
}

/** The first columns of one row of the figures. @param {Page} page @param {string} name */
async function figures(page, name) {
  const row = region(page, "Figures").locator("tr", { has: page.getByRole("cell", { name, exact: true }) });
  return (await row.locator("td.number").allTextContents()).map((text) => Number(text.replaceAll(",", "")));
}

/** @param {Page} page */
async function write(page) {
  await page.getByRole("button", { name: "Write to source" }).click();
  await page.getByRole("button", { name: "Write", exact: true }).click();
}

test("a new user sees why the demo collides, mends it and gets the figures that were shown", async (t) => {
  const { page, folder, read } = await explore(t, DEMO, "explorer_demo.toml");
  assert.match(await region(page, "Verdict").innerText(), /Accesses collide[\s\S]*8 reads on line 15 share/);
  assert.equal(await page.locator(".hit.collides").count(), 8);
  await page.getByRole("slider").fill("3");
  assert.match(await page.locator(".caption").innerText(), /Iteration 3.*8 collide in bank 3/);

  await page.getByRole("button", { name: BY_ROW }).click();
  await page.getByText("Conflict free", { exact: false }).first().waitFor();
  await settled(page);
  assert.deepEqual([await page.locator(".hit").count(), await page.locator(".hit.collides").count()], [8, 0]);
  const shown = [];
  for (const name of ["II", "RAM blocks", "LUTs", "Design's LUTs"])
    shown.push((await figures(page, name))[0]);

  await page.getByRole("button", { name: "Run in Verilator" }).click();
  await page.getByText("The estimate is off by").waitFor();
  const [predicted, measured] = await figures(page, "Cycles");
  assert.ok(measured > 4096 && Math.abs(predicted - measured) < measured / 10, `${predicted}, ${measured}`);

  await page.getByRole("button", { name: "Write to source" }).click();
  assert.match(await page.locator("dialog ins").innerText(), /#define BANKING .*bank_bits\(6,5,4\)/);
  assert.deepEqual(read("explorer_demo.cl"), DEMO["explorer_demo.cl"]);
  await page.getByRole("button", { name: "Write", exact: true }).click();
  await page.getByText("This is what the source has.").waitFor();
  weir(folder, "compile", "explorer_demo.cl", "-o", "out");
  /** @type {DesignReport} */
  const { kernels, area } = JSON.parse(`${read("out/report.json")}`);
  const [{ loops, memories }] = kernels;
  assert.deepEqual([loops.at(-1)?.ii, memories[0].rams, memories[0].area.luts, area.luts], shown);
  assert.ok(memories[0].conflict_free);
  await assertFitsNarrowWindow(page);
});

test("the keyboard alone picks bits, steps, moves through the plot and writes", async (t) => {
  const { page, read } = await explore(t, DEMO, "explorer_demo.cl");
  const tabTo = async (/** @type {string} */ selector) => {
    for (let presses = 0; presses < 100; presses++) {
      if (await page.evaluate((it) => document.activeElement?.matches(it), selector)) return;
      await page.keyboard.press("Tab");
    }
    assert.fail(`Tab does not reach ${selector}`);
  };
  await page.waitForSelector(".point");
  await tabTo("[aria-label='Bit 2']");
  await page.keyboard.press("Space");
  await page.locator(".attribute", { hasText: "numbanks(4)" }).waitFor();
  assert.equal(await page.locator(":focus").getAttribute("aria-label"), "Bit 2");
  await tabTo("input[type=range]");
  await page.keyboard.press("ArrowRight");
  assert.match(await page.locator(".caption").innerText(), /^Iteration 1,/);
  await tabTo(".point");
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "Conflict free" }).waitFor();
  await tabTo("[data-key=write]");
  await page.keyboard.press("Enter");
  await page.waitForSelector("dialog[open]");
  await page.keyboard.press("Enter");
  await page.getByText("This is what the source has.").waitFor();
  assert.notDeepEqual(read("explorer_demo.cl"), DEMO["explorer_demo.cl"]);
});

test("the page follows edits, and keeps its state through an error and a refusal", async (t) => {
  const header = "#define ROWS 8\n";
  const text = `#include "size.h"\n${DEMO["explorer_demo.cl"]}`.replace("row < 8", "row < ROWS");
  const { page, folder } = await explore(t, { "k.cl": text, "size.h": header }, "k.cl");
  await page.getByLabel("numbanks").selectOption("2");
  await page.locator(".attribute", { hasText: "numbanks(2)" }).waitFor();
  await page.getByRole("slider").fill("5");

  fs.writeFileSync(path.join(folder, "k.cl"), text.replace("= sum;", "= summ;"));
  await page.locator(".code .diagnostic", { hasText: "summ" }).waitFor();
  assert.match(await page.locator(".line:has(+ .diagnostic)").innerText(), /out\[i\] = summ/);
  await page.getByRole("button", { name: "Write to source" }).click();
  assert.match(await page.getByRole("dialog").innerText(), /does not compile/);
  await page.keyboard.press("Escape");

  fs.writeFileSync(path.join(folder, "size.h"), header.replace("8", "6"));
  fs.writeFileSync(path.join(folder, "k.cl"), text);
  await page.getByText("6 reads on line 16").waitFor();
  assert.equal(await page.locator(".diagnostic").count(), 0);
  assert.match(await page.locator(".attribute").innerText(), /numbanks\(2\)/);
  assert.equal(await page.getByRole("slider").inputValue(), "5");

  await page.getByText("other bank functions").click();
  await page.getByLabel("weir_xor").fill("1");
  await page.keyboard.press("Enter");
  await page.getByText("weir cannot build this").waitFor();
  assert.ok(await page.getByRole("button", { name: "Write to source" }).isDisabled());
});

test("each access is drawn in a bank that the planner wired it to", async (t) => {
  const { page } = await explore(t, DEMO, "explorer_demo.cl");
  await page.getByText("other bank functions").click();
  for (const [name, numbers] of [
    ["weir_bank", "16, 3"],
    ["weir_bank", "1, 8"],
    ["weir_skew", "16, 3"],
    ["weir_xor", "16"],
  ]) {
    await page.getByLabel(name).fill(numbers);
    await page.keyboard.press("Enter");
    await page.locator(".attribute", { hasText: `${name}(${numbers.replace(" ", "")})` }).waitFor();
    assert.equal(await page.locator(".wire.live").count(), 8);
  }
  assert.deepEqual(await page.locator(".hit").allTextContents(), ["0", "1", "2", "3", "4", "5", "6", "7"]);
});

test("a write changes one declaration, and keeps every other byte and the file's mode", async (t) => {
  const header = Buffer.from(
    "// caf\xe9\r\n#define BANKS __attribute__((numbanks(2)))\r\nint f(int i) {\r\n  int BANKS a[8];\r\n  int BANKS b[8];\r\n" +
      "  a[i & 7] = b[i & 7] = i;\r\n  return a[i >> 29 & 7] + b[i >> 20 & 7];\r\n}\r\n",
    "latin1",
  );
  const text = '#include "f.h"\nkernel void k(global int *p) { p[0] = f(p[1]); }\n';
  const { page, folder, read } = await explore(t, { "k.cl": text, "f.h": header }, "k.cl");
  fs.chmodSync(path.join(folder, "f.h"), 0o640);
  await page.getByRole("button", { name: "a[8]" }).click();
  await page.getByLabel("numbanks").selectOption("4");
  await page.locator(".attribute", { hasText: "numbanks(4)" }).waitFor();
  await write(page);
  await page.getByText("This is what the source has.").waitFor();
  const edited = header.toString("latin1").replace("BANKS a", "__attribute__((numbanks(4))) a");
  assert.deepEqual([read("f.h").toString("latin1"), `${read("k.cl")}`], [edited, text]);
  assert.equal(fs.statSync(path.join(folder, "f.h")).mode & 0o777, 0o640);
  assert.deepEqual(fs.readdirSync(folder).sort(), ["f.h", "k.cl"]);
});

test("addresses that depend on data come from the job, and a huge array draws a window", async (t) => {
  const files = {
    "k.cl": `kernel void k(global const int *restrict in, global char *restrict out) {
  local char __attribute__((numbanks(2))) image[1024][1024];
  for (int i = 0; i < 2; i++) image[in[i]][i] = i;
  for (int i = 0; i < 2; i++) out[i] = image[in[i]][i];
}`,
    "k.toml": `source = "k.cl"
[buffers]
in = { type = "int", values = [3, 900] }
out = { type = "char", count = 2 }
[[launch]]
kernel = "k"
args = ["in", "out"]`,
  };
  const alone = await explore(t, files, "k.cl");
  assert.match(await alone.page.locator(".caption").innerText(), /depend on data/);
  const { page } = await explore(t, files, "k.cl", "--job", "k.toml");
  await page.getByRole("slider").fill("1");
  assert.equal(await page.locator(".address").textContent(), "[900][1]");
  assert.deepEqual([await page.locator(".cell").count(), await page.locator(".hit").count()], [512, 1]);
  await page.locator(".map").press("ArrowRight");
  assert.equal(await page.locator(".window svg").getAttribute("aria-label"), "image by bank, from [896][32]");
});

test("markup in names and comments stays text", async (t) => {
  const { page } = await explore(t, { [MARKUP.name]: MARKUP.text }, MARKUP.name);
  await page.getByLabel("numbanks").selectOption("2");
  await page.locator(".attribute", { hasText: "numbanks(2)" }).waitFor();
  await page.getByRole("button", { name: "Write to source" }).click();
  assert.ok((await page.getByRole("dialog").innerText()).includes(MARKUP.name));
  assert.ok((await region(page, "Source").innerText()).includes(MARKUP.comment));
  assert.equal(await page.locator("#injected, img, body script").count(), 0);
});

test("a foreign origin or host gets nothing, and changes nothing", async (t) => {
  const folder = folderWith(t, DEMO);
  const url = await serve(t, folder, "explorer_demo.cl");
  const { host, port } = new URL(url);
  /** @param {string} route @param {Record<string, string>} headers @param {object} [body] @returns {Promise<[number?, string?]>} */
  const send = (route, headers, body) =>
    new Promise((resolve, reject) => {
      const options = {
        method: body ? "POST" : "GET",
        path: route,
        headers: { "Content-Type": "application/json", ...headers },
      };
      const request = http.request(url, options, async (it) =>
        resolve([it.statusCode, (await it.toArray()).join("")]),
      );
      request.on("error", reject).end(JSON.stringify(body));
    });
  const [status, state] = await send("/api/state", { Origin: `http://${host}` }, { version: 0 });
  assert.equal(status, 200);
  const question = { version: JSON.parse(state ?? "").answer.version, array: "table" };
  for (const Origin of ["http://example.test", "null", `http://${host}.example.test`]) {
    assert.equal((await send("/api/write", { Origin }, question))[0], 403);
  }
  assert.equal((await send("/", { Host: `example.test:${port}` }))[0], 403);
  assert.equal((await send("/explorer_demo.toml", {}))[0], 404);
  assert.equal((await send("/api/plan", {}, { version: "x" }))[0], 400);
  assert.match((await send("/api/write", {}, { ...question, version: 1 }))[1] ?? "", /has changed/);

  const foreign = http.createServer((_, response) => response.end("<!doctype html>")).listen(0, "127.0.0.1");
  t.after(() => foreign.close());
  const page = await browser.newPage();
  await page.goto(
    `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (foreign.address()).port}/`,
  );
  /** @param {string[]} parts */
  const attempt = async ([target, body]) => {
    const plain = fetch(`${target}api/write`, { method: "POST", mode: "no-cors", body });
    const json = fetch(`${target}api/write`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body,
    });
    return (await Promise.allSettled([plain, json])).map((it) => it.status);
  };
  assert.deepEqual(await page.evaluate(attempt, [url, JSON.stringify(question)]), ["rejected", "rejected"]);
  await page.close();
  assert.deepEqual(fs.readFileSync(path.join(folder, "explorer_demo.cl")), DEMO["explorer_demo.cl"]);
});

test("a sweep is a table, or JSON, with the best trade-offs marked", (t) => {
  const folder = folderWith(t, DEMO);
  /** @type {Point[]} */
  const points = JSON.parse(weir(folder, "explore", "explorer_demo.cl", "--sweep", "table", "--json"));
  const lines = weir(folder, "explore", "explorer_demo.cl", "--sweep", "table")
    .split("\n")
    .slice(1, points.length + 1);
  assert.deepEqual(
    lines.map((line) => line.startsWith("*")),
    points.map((point) => point.best_trade_off),
  );
  assert.equal(new Set(points.map((point) => point.attributes)).size, points.length);
  assert.ok(points[0].conflict_free && points.some((point) => point.as_written && !point.conflict_free));
});
