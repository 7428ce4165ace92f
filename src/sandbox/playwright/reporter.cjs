// Writes which tests a suite has, and how each ended, to report.json.
"use strict";

const { writeFileSync } = require("node:fs");
const path = require("node:path");
const { stripVTControlCharacters } = require("node:util");
const { facts } = require("./config.cjs");
const { plan } = require("./plan.cjs");

/** @typedef {import("@playwright/test/reporter").TestCase} TestCase */
/** @typedef {import("@playwright/test/reporter").TestError} TestError */
/** @typedef {import("@playwright/test/reporter").Suite} Suite */

const relative = (/** @type {string} */ file) => path.relative(plan.root, file);

/** @param {TestError} error */
function described({ message, value, snippet, location }) {
  const text = stripVTControlCharacters([message ?? value, snippet].filter(Boolean).join("\n"));
  const isInProject = location?.file.startsWith(plan.root + path.sep);
  return {
    text: text.replaceAll(plan.root + path.sep, ""),
    place: location && isInProject ? { file: relative(location.file), line: location.line } : null,
  };
}

/**
 * A test of a serial group needs those before it. Playwright has no public field for this.
 * @param {Suite | undefined} suite
 * @returns {boolean}
 */
const isSerial = (suite) => !!suite && (Reflect.get(suite, "_parallelMode") === "serial" || isSerial(suite.parent));

module.exports = class Reporter {
  /** @type {TestCase[]} */
  tests = [];
  /** @type {import("@playwright/test/reporter").FullProject[]} */
  projects = [];
  /** @type {TestError[]} */
  errors = [];

  /**
   * @param {import("@playwright/test/reporter").FullConfig} config
   * @param {Suite} suite
   */
  onBegin(config, suite) {
    this.tests = suite.allTests();
    this.projects = config.projects;
  }

  /** @param {TestError} error */
  onError(error) {
    this.errors.push(error);
  }

  onEnd() {
    const helpers = this.projects.flatMap((project) => [...project.dependencies, project.teardown]);
    const listed = (/** @type {TestCase} */ test) => {
      const [, project, file, ...titles] = test.titlePath();
      const folder = test.parent.project()?.testDir ?? plan.root;
      const place = { file: relative(test.location.file), line: test.location.line };
      return { id: test.id, project, file, titles, place, folder: relative(folder), isSetup: helpers.includes(project), isSerial: isSerial(test.parent) };
    };
    // A group may set retries for itself, whatever the flags say. Only the first try counts.
    const ended = (/** @type {TestCase} */ { id, expectedStatus, results: [first] }) => ({
      ...{ id, expectedStatus, status: first?.status ?? "skipped" },
      durationMs: Math.max(0, Math.round(first?.duration ?? 0)),
      errors: first?.errors.map(described) ?? [],
    });
    const report = {
      inventory: { ...facts, tests: this.tests.map(listed) },
      endings: this.tests.map(ended),
      errors: this.errors.map(described),
    };
    writeFileSync(path.join(plan.output, "report.json"), JSON.stringify(report));
  }

  printsToStdio() {
    return true;
  }
};
