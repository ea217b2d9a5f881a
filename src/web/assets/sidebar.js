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
  /** The entries that the filter lets through, in the list's order. */
  #shown;
  /** Which of those Enter opens. */
  #aim = 0;

  /**
   * @param {FileView[]} files
   * @param {(file: FileView, line: number) => void} onChoose the line is 0 if none was asked for
   */
  constructor(files, onChoose) {
    const entries = files.map((file) => entryOf(file, () => onChoose(file, this.#query().line)));
    // Files outside any folder come first, where they cannot be taken for the last folder's.
    const folders = Map.groupBy(entries, ({ folder }) => folder);
    const outside = folders.get("") ?? [];
    folders.delete("");
    this.entries = [outside, ...folders.values()].flat();
    this.#shown = this.entries;
    this.element.ariaLabel = "Files";
    this.filter.type = "search";
    this.filter.placeholder = "Filter files, or file:line";
    this.filter.ariaLabel = "Filter files";
    this.filter.oninput = () => this.#draw();
    this.filter.onkeydown = (event) => this.#onKey(event);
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

  scrollToCurrent() {
    this.#scrollTo(this.#list.querySelector("[aria-current]"));
  }

  /**
   * `scrollIntoView` would also scroll the page, and cut short a scroll that is under way.
   * @param {Element | null | undefined} element
   */
  #scrollTo(element) {
    const entry = element?.getBoundingClientRect();
    if (!entry) return;
    const list = this.#list.getBoundingClientRect();
    const margin = entry.height;
    if (entry.top < list.top + margin) {
      this.#list.scrollTop -= list.top + margin - entry.top;
    } else if (entry.bottom > list.bottom - margin) {
      this.#list.scrollTop += entry.bottom + margin - list.bottom;
    }
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.isComposing) return;
    if (event.key === "Enter") this.#shown[this.#aim]?.element.click();
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    const step = event.key === "ArrowDown" ? 1 : -1;
    this.#aimAt((this.#aim + step + this.#shown.length) % this.#shown.length);
    this.#scrollTo(this.#shown[this.#aim]?.element);
  }

  /** @param {number} position */
  #aimAt(position) {
    for (const { element } of this.entries) element.classList.remove("aimed");
    this.#aim = position;
    this.#shown[position]?.element.classList.add("aimed");
  }

  /** Takes `name`, `name:7`, and the `name:7-9` and `name:7:12` of reports and compilers. */
  #query() {
    const text = this.filter.value.trim().toLowerCase();
    const [, name = text, line = 0] = text.match(/^(.*?):(\d*)(?:[-–:]\d*)*$/) ?? [];
    return { name, line: Number(line) };
  }

  #draw() {
    const { name } = this.#query();
    const shown = this.entries.filter(({ names }) => names.includes(name));
    this.#shown = shown;
    this.#aimAt(0);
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
 * @param {() => void} onChoose
 */
function entryOf(file, onChoose) {
  const { path, old_path, status, left_out } = file.diff;
  const slash = path.lastIndexOf("/");
  const folder = path.slice(0, Math.max(slash, 0));
  const name = h("span", "name", visible(path.slice(slash + 1)));
  const badge = h("span", "badge");
  const size = tally(file.added, file.removed);
  const element = button("entry", onChoose, icon(status), name, badge, size);
  badge.title = "Open threads";
  element.title = old_path ? `${old_path} → ${path}` : path;
  element.classList.toggle("nested", folder !== "");
  element.classList.toggle("left-out", left_out !== null);
  const names = `${path}\n${old_path ?? ""}`.toLowerCase();
  return { file, folder, names, badge, element };
}
