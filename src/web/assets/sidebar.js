// The list of files, grouped by folder.

/** @import { FileView } from "./file.js" */
import { button, fill, h, icon, tally, visible } from "./dom.js";

export class Sidebar {
  filter = Object.assign(h("input", ""), { type: "search", placeholder: "Filter files", ariaLabel: "Filter files" });
  #list = h("div", "entries");
  element = Object.assign(h("nav", "sidebar", this.filter, this.#list), { ariaLabel: "Files" });

  /**
   * @param {FileView[]} files
   * @param {(file: FileView) => void} onChoose
   */
  constructor(files, onChoose) {
    this.entries = files.map((file) => {
      const { path, status } = file.diff;
      const cut = path.lastIndexOf("/");
      const badge = h("span", "badge");
      const name = h("span", "name", visible(path.slice(cut + 1)));
      const element = button("entry", () => onChoose(file), icon(status), name, badge, tally(file.added, file.removed));
      element.title = path;
      return { file, folder: path.slice(0, Math.max(cut, 0)), badge, element };
    });
    this.filter.oninput = () => this.#draw();
    this.filter.onkeydown = (event) => {
      if (event.key === "Enter") this.#list.querySelector("button")?.click();
    };
    this.#draw();
  }

  /**
   * @param {(number | null)[]} commented the file of each comment
   * @param {number[]} viewed
   */
  update(commented, viewed) {
    for (const { file, badge, element } of this.entries) {
      const comments = commented.filter((index) => index === file.index).length;
      badge.textContent = comments > 0 ? String(comments) : "";
      element.classList.toggle("viewed", viewed.includes(file.index));
    }
  }

  /** @param {FileView | undefined} current */
  point(current) {
    for (const { file, element } of this.entries) element.ariaCurrent = file === current ? "true" : null;
  }

  #draw() {
    const wanted = this.filter.value.toLowerCase();
    const shown = this.entries.filter(({ file }) => file.diff.path.toLowerCase().includes(wanted));
    const items = shown.flatMap(({ folder, element }, index) => {
      element.classList.toggle("nested", folder !== "");
      const startsGroup = folder !== "" && folder !== shown[index - 1]?.folder;
      return [startsGroup && h("div", "folder", icon("folder"), h("span", "name", visible(folder))), element];
    });
    fill(this.#list, ...items, shown.length === 0 && h("p", "muted", "No file matches."));
  }
}
