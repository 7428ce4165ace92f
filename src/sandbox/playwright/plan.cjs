// What proofloop asks of this run of a suite. `Plan` in mod.rs describes the fields.
"use strict";

const { createRequire } = require("node:module");

/**
 * @type {{
 *   root: string, config: string, output: string, browser: string | null,
 *   routes: Record<string, number>, defaultRoute: number | null, barredHosts: string[],
 *   site: string, baseUrl: string | null, formerOrigins: string[], headers: Record<string, string>,
 *   watched: string[], coverage: boolean, paced: boolean,
 * }}
 */
const plan = JSON.parse(process.env.PROOFLOOP_PLAYWRIGHT ?? "{}");

/** Loads the project's own packages. Playwright refuses to run beside a second copy of itself. */
const requireInProject = createRequire(plan.config);

/** The environment before the team's config is loaded. */
const firstVariables = { ...process.env };

module.exports = { firstVariables, plan, requireInProject };
