import { writeFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { LARGE_ORDER } from "../lib/price.mjs";

test("adds up a large order", async ({ page }) => {
  test.skip(LARGE_ORDER === 0);
  await page.goto("/");
  await page.getByLabel("Cups").fill("5");
  await page.getByRole("button", { name: "Add up" }).click();
  await expect(page.getByTestId("total")).toHaveText("Total: 10");
});

test("shows a note", async ({ page }) => {
  writeFileSync("notes.txt", "Out of milk");
  await page.goto("/notes");
  await expect(page.getByText("Out of milk")).toBeVisible();
});

test.skip("prints a receipt", () => {});
