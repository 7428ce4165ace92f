import path from "node:path";
import { expect, test } from "@playwright/test";

test("signs in", async ({ page }) => {
  await page.goto("http://localhost:3000/login");
  await page.getByLabel("Key").fill("open-sesame-7");
  await page.getByRole("button", { name: "Enter" }).click();
  await expect(page.getByRole("heading", { name: "Till" })).toBeVisible();
  await page.context().storageState({ path: path.join(import.meta.dirname, "../.auth/user.json") });
});
