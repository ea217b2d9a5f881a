// The list of files, grouped by folder.

/** @import { FileView } from "./file.js" */
/** @import { Anchor } from "./types.js" */
import { button, h, icon, tally, visible } from "./dom.js";

export class Sidebar {
  filter = h("input", "");
  #list = h("div", "entries");
  element = h("nav", "sidebar", this.filter, this.#list);
  /** @type {FileView | undefined} */
  #current;

  /**
   * @param {FileView[]} files
   * @param {(file: FileView) => void} onChoose
   */
  constructor(files, onChoose) {
    this.entries = files.map((file) => entryOf(file, onChoose));
    this.element.ariaLabel = "Files";
    this.filter.type = "search";
    this.filter.placeholder = "Filter files";
    this.filter.ariaLabel = "Filter files";
    this.filter.oninput = () => this.#draw();
    this.filter.onkeydown = (event) => {
      if (event.key === "Enter") this.#list.querySelector("button")?.click();
    };
    this.#draw();
  }

  /**
   * @param {Anchor[]} comments
   * @param {number[]} viewed
   */
  update(comments, viewed) {
    for (const { file, badge, element } of this.entries) {
      const number = comments.filter((comment) => comment.file === file.index).length;
      const text = number > 0 ? String(number) : "";
      // This runs at every keystroke, and any write would lay out a long list again.
      if (badge.textContent !== text) badge.textContent = text;
      element.classList.toggle("viewed", viewed.includes(file.index));
    }
  }

  /**
   * Marks the file that is being read, and keeps its entry in view.
   * @param {FileView | undefined} file
   */
  setCurrent(file) {
    if (file === this.#current) return;
    this.#current = file;
    for (const entry of this.entries) {
      entry.element.ariaCurrent = entry.file === file ? "true" : null;
    }
    this.scrollToCurrent();
  }

  /** `scrollIntoView` would also scroll the page, and cut short a scroll that is under way. */
  scrollToCurrent() {
    const entry = this.#list.querySelector("[aria-current]")?.getBoundingClientRect();
    if (!entry) return;
    const list = this.#list.getBoundingClientRect();
    const margin = entry.height;
    if (entry.top < list.top + margin) {
      this.#list.scrollTop -= list.top + margin - entry.top;
    } else if (entry.bottom > list.bottom - margin) {
      this.#list.scrollTop += entry.bottom + margin - list.bottom;
    }
  }

  #draw() {
    const wanted = this.filter.value.toLowerCase();
    const shown = this.entries.filter(({ names }) => names.includes(wanted));
    this.#list.replaceChildren();
    let lastFolder = "";
    for (const { folder, element } of shown) {
      if (folder !== "" && folder !== lastFolder) {
        this.#list.append(h("div", "folder", icon("folder"), h("span", "name", visible(folder))));
      }
      this.#list.append(element);
      lastFolder = folder;
    }
    if (shown.length === 0) this.#list.append(h("p", "muted", "No file matches."));
  }
}

/**
 * @param {FileView} file
 * @param {(file: FileView) => void} onChoose
 */
function entryOf(file, onChoose) {
  const { path, old_path, status, left_out } = file.diff;
  const slash = path.lastIndexOf("/");
  const folder = path.slice(0, Math.max(slash, 0));
  const name = h("span", "name", visible(path.slice(slash + 1)));
  const badge = h("span", "badge");
  const size = tally(file.added, file.removed);
  const element = button("entry", () => onChoose(file), icon(status), name, badge, size);
  element.title = old_path ? `${old_path} → ${path}` : path;
  element.classList.toggle("nested", folder !== "");
  element.classList.toggle("left-out", left_out !== null);
  const names = `${path}\n${old_path ?? ""}`.toLowerCase();
  return { file, folder, names, badge, element };
}
