// Node loads this before each program that a test starts. Starting pi is most of the suite's time,
// and these two steps shorten it without changing what pi does.

const { createHash } = require("node:crypto");
const fs = require("node:fs");
const { tmpdir } = require("node:os");
const path = require("node:path");
const { setFlagsFromString } = require("node:v8");

// No program here runs for long enough to gain from optimised code.
setFlagsFromString("--no-opt");

const flag = process.argv.indexOf("--extension");
if (flag > 0 && process.env.NODE_COMPILE_CACHE) {
  shareCompiledExtension(process.argv[flag + 1], process.env.NODE_COMPILE_CACHE);
}

/**
 * pi compiles our extension with jiti, whose cache goes by the file's path, and each sandbox has
 * another path. So one test leaves its result for the others. jiti checks an entry against the
 * source, and compiles again if it finds none that fits.
 */
function shareCompiledExtension(extension, sharedFolder) {
  const { dir, name } = path.parse(extension);
  const own = path.join(tmpdir(), "jiti", `${path.basename(dir)}-${name}.${hash(extension)}.mjs`);
  const shared = path.join(sharedFolder, `${name}.${hash(fs.realpathSync(process.argv[1]))}.mjs`);
  if (fs.existsSync(shared)) {
    copy(shared, own, "EXTENSION_PATH", extension);
  } else {
    process.on("exit", () => copy(own, shared, extension, "EXTENSION_PATH"));
  }
}

/** Copies a compiled file, in which the source's path stands once. Other tests may be reading. */
function copy(from, to, oldPath, newPath) {
  const isPlain = /^[\w./-]+$/.test(oldPath + newPath);
  if (!isPlain || !fs.existsSync(from) || fs.existsSync(to)) return;
  fs.mkdirSync(path.dirname(to), { recursive: true });
  const draft = `${to}.${process.pid}`;
  fs.writeFileSync(draft, fs.readFileSync(from, "utf8").replace(oldPath, newPath));
  fs.renameSync(draft, to);
}

function hash(text) {
  return createHash("md5").update(text).digest("hex").slice(0, 8);
}
