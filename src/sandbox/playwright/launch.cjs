// Starts Playwright's command line in the package that the config belongs to.
"use strict";

const { existsSync } = require("node:fs");
const path = require("node:path");
const { firstVariables, plan, requireInProject } = require("./plan.cjs");

let folder = path.dirname(plan.config);
while (folder !== plan.root && !existsSync(path.join(folder, "package.json"))) folder = path.dirname(folder);
if (existsSync(path.join(folder, "package.json"))) process.chdir(folder);
// As under `npx`, a `globalSetup` may call the programs of the project's packages.
firstVariables.PATH = process.env.PATH = [path.resolve("node_modules/.bin"), process.env.PATH].join(path.delimiter);

try {
  requireInProject.resolve("@playwright/test/cli");
} catch {
  console.error("@playwright/test is not in the copy: name node_modules in app.include, or install it with app.setup");
  process.exit(1);
}
requireInProject("@playwright/test/cli");
