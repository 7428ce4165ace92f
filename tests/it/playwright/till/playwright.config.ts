import { defineConfig, devices } from "@playwright/test";

process.env.WORD = "sesame";

export default defineConfig({
  testDir: "./e2e",
  workers: 1,
  retries: 2,
  expect: { timeout: 1500 },
  globalSetup: "./e2e/global.ts",
  use: { baseURL: "http://localhost:3000" },
  projects: [
    { name: "setup", testMatch: /\.setup\.ts/ },
    { name: "chromium", use: { storageState: ".auth/user.json" }, dependencies: ["setup"] },
    { name: "firefox", use: devices["Desktop Firefox"] },
  ],
  webServer: [
    { command: "node rates.mjs", port: 3001 },
    { command: "node server.mjs", url: "http://localhost:3000/login", env: { ...process.env, DOOR: "open" } },
  ],
});
