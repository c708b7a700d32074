// Builds the committed bundle. With --check, fails if the committed one is not what the source gives.
import { createHash } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { basename } from "node:path";
import { build } from "esbuild";

const OUT = "featviz_widget/static";
const MOST_BYTES = 250_000; // anywidget sends the whole bundle with every widget

const result = await build({
  entryPoints: [
    { in: "js/widget.ts", out: "widget" },
    { in: "js/standalone.ts", out: "standalone" },
    { in: "js/ui/style.css", out: "widget" },
  ],
  outdir: OUT,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  legalComments: "none",
  metafile: true,
  preserveSymlinks: true, // the licences below are found by path, and node_modules may be a link
  write: false,
});

const used = Object.values(result.metafile.outputs).flatMap((output) => Object.keys(output.inputs));
const packages = new Set(used.map((path) => path.match(/^node_modules\/((?:@[^/]+\/)?[^/]+)/)?.[1]).filter(Boolean));
const licences = await Promise.all(
  [...packages].sort().map(async (name) => `${name}\n\n${await readFile(`node_modules/${name}/LICENSE`, "utf8")}`),
);
const files = new Map(result.outputFiles.map((file) => [basename(file.path), file.text]));
const hash = createHash("sha256").update(files.get("widget.js")).digest("hex").slice(0, 16);
files.set("widget.js", files.get("widget.js").replace("BUNDLE_HASH", hash));
const bytes = Buffer.byteLength(files.get("widget.js") + files.get("widget.css"));
files.set("THIRD_PARTY.txt", `The bundle includes these packages.\n\n${licences.join("\n\n")}`);
if (bytes > MOST_BYTES) throw new Error(`The bundle is ${bytes} bytes, over the limit of ${MOST_BYTES}.`);

for (const [name, text] of files) {
  if (!process.argv.includes("--check")) await writeFile(`${OUT}/${name}`, text);
  else if ((await readFile(`${OUT}/${name}`, "utf8")) !== text) throw new Error(`${name} is stale: run npm run build.`);
}
console.log(`bundle: ${bytes} bytes`);
