// The person's choice of view and theme. The process keeps them, because a browser's own storage is
// tied to the port, which changes.

/** @import { Link } from "./link.js" */
/** @import { Preferences } from "./types.js" */

export class PreferenceStore {
  /**
   * @param {Link} link
   * @param {Preferences | null} stored
   */
  constructor(link, stored) {
    this.link = link;
    /** @type {Preferences} */
    this.values = stored ?? {};
  }

  /** @param {Preferences} choice */
  set(choice) {
    Object.assign(this.values, choice);
    // The choice holds for this review even if it cannot be kept.
    this.link.send("PUT", "preferences", this.values).catch(() => {});
  }

  applyTheme() {
    document.documentElement.style.colorScheme = this.values.theme ?? "";
  }

  toggleTheme() {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const theme = (this.values.theme ?? system) === "dark" ? "light" : "dark";
    // Back at the system's theme, the page follows the system again.
    this.set({ theme: theme === system ? undefined : theme });
    this.applyTheme();
  }
}
