// Starts headless Chromium with the pinned Playwright, and keeps it off the network.

import { createRequire } from "node:module";

const QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"].map((what) => `--disable-${what}`);

/** `tools` is the folder of the pinned tools, and `chromium` the browser's path. */
export const launch = (tools, chromium) =>
  createRequire(`${tools}/`)("playwright-core").chromium.launch({ executablePath: chromium, args: QUIET });
