// Uses the review page as a person would. Usage: review.mjs ADDRESSES_AS_JSON [CHROMIUM]
import assert from "node:assert/strict";
import { createRequire } from "node:module";

const require = createRequire(new URL("../../../target/test-deps/", import.meta.url));
const { chromium, expect: impatient } = require("@playwright/test");
const expect = impatient.configure({ timeout: 30_000 });
const { file, served, otherSite } = JSON.parse(process.argv[2]);

const browser = await chromium.launch({ executablePath: process.argv[3] });
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
const button = (name) => page.getByRole("button", { name, exact: true });
const verdict = page.getByRole("heading", { level: 1 });

async function readFromDisk() {
  const [requests, errors] = [[], []];
  page.on("request", (request) => request.url().startsWith("data:") || requests.push(request.url()));
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => errors.push(message.text()));
  await page.goto(file);
  await expect(verdict).toHaveText("Fix verified, awaiting your approval");
  for (const part of ["h1", ".cause", ".overview .diff", ".shots .bad figcaption", ".shots .good figcaption"]) {
    await expect(page.locator(part).first()).toBeInViewport({ ratio: 1 });
  }
  await expect(page.locator(".next code").first()).toHaveText(/approve --apply '.*my café\/artifacts\/runs\/first'$/);
  await expect(button("Reject")).toHaveCount(0);
  const deadLinks = await page.$$eval("a", (links) =>
    links.filter((link) => !link.ownerDocument.getElementById(link.hash.slice(1))).map((link) => link.href),
  );
  assert.deepEqual(deadLinks, []);
  await useKeyboard();
  await fitEveryScreen();
  assert.deepEqual({ requests, errors }, { requests: [file], errors: [] });
}

async function useKeyboard() {
  await page.keyboard.press("Tab");
  await expect(page.getByRole("link", { name: "Skip to the verdict" })).toBeInViewport();
  // Past the count of probes, to the record of the cause.
  for (const key of ["Enter", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await expect(page.locator(".ledger :target")).toContainText("Took attempt");
  await expect(page.locator(".ledger :target")).toBeInViewport();

  await button("Enlarge: Before").press("Enter");
  await expect(page.getByRole("dialog").getByRole("img")).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(button("Enlarge: Before")).toBeFocused();

  await page.getByRole("slider").press("ArrowLeft");
  await expect(page.locator(".slider")).toHaveCSS("--at", "49%");
  await page.getByRole("radio", { name: "Slider" }).press("ArrowRight");
  await expect(page.locator("#compare-note")).toContainText("% of the pixels differ");
  await expect(page.locator("#compare canvas")).toBeVisible();
}

async function fitEveryScreen() {
  const backdrop = () => page.$eval("body", (body) => body.ownerDocument.defaultView.getComputedStyle(body).background);
  const light = await backdrop();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await backdrop(), light);
  await button("Switch between light and dark").click();
  assert.equal(await backdrop(), light);

  await page.setViewportSize({ width: 360, height: 740 });
  await page.$$eval("details", (lists) => lists.forEach((list) => (list.open = true)));
  assert.equal(await page.$eval("html", (html) => html.scrollWidth), 360);
  for (const link of await page.getByRole("navigation").getByRole("link").all()) {
    const box = await link.boundingBox();
    assert(box.x + box.width <= 360, `${await link.textContent()} is out of sight`);
  }
  await button("Enlarge: Before").click();
  assert((await page.getByRole("dialog").getByRole("img").boundingBox()).width > 1000);
}

async function decide() {
  await page.goto(otherSite);
  await button("Win").click();
  await expect(page.locator("body")).toHaveText("A decision must come from the review page itself.");

  const earlierTab = await browser.newPage();
  await earlierTab.goto(served);
  await page.goto(served);
  await page.getByLabel("Note").fill("Not <b>this</b>");
  await page.getByLabel("Note").press("Enter");
  await button("Reject").click();
  await expect(verdict).toHaveText("Fix rejected");
  await expect(page.locator(".next q")).toHaveText("Not <b>this</b>");

  await earlierTab.getByRole("button", { name: "Approve and apply" }).click();
  await expect(earlierTab.getByRole("alert")).toContainText("has been decided since");
  await expect(earlierTab.getByRole("heading", { level: 1 })).toHaveText("Fix rejected");
  assert.equal((await earlierTab.reload()).request().method(), "GET");
  await expect(earlierTab.getByRole("alert")).toHaveCount(0);

  await page.getByRole("link", { name: "proofloop", exact: true }).click();
  await page.getByRole("link", { name: "second" }).click();
  await page.getByLabel("Note").fill("Looks right");
  await button("Approve").click();
  await expect(verdict).toHaveText("Fix approved");
  await button("Apply").click();
  await expect(verdict).toHaveText("Fix approved and applied");
  await expect(page.locator(".verdict, .next").filter({ hasText: /Nothing (was|has been) applied/ })).toHaveCount(0);
  await expect(page.locator(".next q")).toHaveText("Looks right");
}

try {
  await readFromDisk();
  await decide();
} finally {
  await browser.close();
}
