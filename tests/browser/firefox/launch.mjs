// Playwright needs its own build of Firefox. Puppeteer drives an ordinary one, over WebDriver BiDi.

import puppeteer from "puppeteer-core";
import { findBrowser } from "../harness.mjs";

/** @param {string} home a throwaway home folder */
export function launchFirefox(home) {
  return puppeteer.launch({
    browser: "firefox",
    executablePath: findBrowser("firefox"),
    env: { HOME: home, PATH: process.env.PATH },
    defaultViewport: { width: 1280, height: 800 },
    timeout: 120_000,
    // With no name lookups, none of Firefox's own services can be reached.
    extraPrefsFirefox: {
      "network.dns.disabled": true,
      "network.trr.mode": 5,
      "network.captive-portal-service.enabled": false,
      "network.connectivity-service.enabled": false,
      "dom.push.connection.enabled": false,
    },
  });
}
