// Makes the config that a suite runs with from the team's own.
"use strict";

const path = require("node:path");
const { firstVariables, plan } = require("./plan.cjs");
const recorder = require("./recorder.cjs");

/** @typedef {import("@playwright/test").PlaywrightTestConfig} Config */

/** The part of `NODE_OPTIONS` that is proofloop's, which a config may pass on with its own. */
const PRELOAD = `--require ${JSON.stringify(path.join(__dirname, "preload.cjs"))}`;

/**
 * What the team's config says that the adapted one no longer does.
 * @type {{baseUrls: string[], servers: object[], env: object, otherBrowsers: string[]}}
 */
const facts = { baseUrls: [], servers: [], env: {}, otherBrowsers: [] };

/**
 * @param {Config} own
 * @returns {Config}
 */
function adapt(own) {
  recorder.attach();
  const browserOf = (/** @type {{use?: any}} */ project) => {
    const use = { ...own.use, ...project.use };
    return use.browserName ?? use.defaultBrowserType ?? "chromium";
  };
  const dropped = own.projects?.filter((project) => browserOf(project) !== "chromium") ?? [];
  const isKept = (/** @type {string} */ name) => !dropped.some((project) => project.name === name);
  const projects = own.projects?.filter((project) => !dropped.includes(project));
  const servers = [own.webServer ?? []].flat();

  // A config that loads a `.env` file does so for its servers too.
  facts.env = changedVariables(process.env);
  facts.otherBrowsers = dropped.map((project) => project.name ?? browserOf(project));
  facts.baseUrls = [...(projects ?? []), own].flatMap((level) => level.use?.baseURL ?? []);
  facts.servers = servers.map(({ command, cwd, env, port, url, timeout }) => ({
    ...{ command, port, url, timeout },
    folder: path.relative(plan.root, path.resolve(path.dirname(plan.config), cwd ?? ".")),
    env: changedVariables(env ?? {}),
  }));

  // Playwright takes the base URL from a lone server's port, and that server is about to be dropped.
  const implied = !Array.isArray(own.webServer) && own.webServer?.port ? `http://localhost:${own.webServer.port}` : plan.site;
  /**
   * @param {Config["use"]} use
   * @returns {Config["use"]}
   */
  const quiet = (use) => ({ ...use, trace: "off", video: "off", screenshot: "off", ...(plan.baseUrl && { baseURL: plan.baseUrl }) });
  return {
    ...own,
    ...{ webServer: undefined, maxFailures: 0, repeatEach: 1, captureGitInfo: { commit: false, diff: false } },
    use: quiet({ ...own.use, baseURL: own.use?.baseURL ?? implied }),
    projects: projects?.map((project) => ({
      ...project,
      repeatEach: 1,
      dependencies: project.dependencies?.filter(isKept),
      use: quiet(project.use),
    })),
  };
}

/**
 * Configs often spread `process.env` into a server's, and what that had at first is the suite's and not the app's.
 * @param {Record<string, unknown>} variables
 */
function changedVariables(variables) {
  const changed = Object.entries(variables).filter(([name, value]) => value !== undefined && value !== firstVariables[name]);
  return Object.fromEntries(changed.map(([name, value]) => [name, String(value).replace(PRELOAD, "")]));
}

module.exports = { adapt, facts };
