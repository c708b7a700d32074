/** The file of edits that `view.apply_edits` reads. featviz_widget/_data/edits_table.py is the other end. */

import type { RowMarks } from "../protocol";
import { toCsv } from "./csv";
import { cellsOf } from "./edits";
import type { Store } from "./store";

/** How long a download waits for a kernel, which may be running a cell. */
const PATIENCE_MS = 2000;

export async function editsFile(store: Store): Promise<string> {
  const { given, dropped, confirmed, listed } = store.edits;
  const [rows, was, now] = [listed.value, given.value, store.rows.labels];
  const [gone, kept] = [dropped.value, confirmed.value];
  const names = now.kind === "classes" ? keptApart(now.names) : null;
  const label = (cell: number) => (names ? (names[cell] ?? "") : cell);
  const flag = (mask: Uint8Array | null, row: number) => (mask?.[row] ? "True" : "False");
  const columns: [string, (row: number, line: number) => string | number][] = [
    ["row", store.position],
    ["was", (row) => label(cellsOf(was)[row])],
    ["now", (row) => label(cellsOf(now)[row])],
    ["dropped", (row) => flag(gone, row)],
    ["confirmed", (row) => flag(kept, row)],
  ];
  const output = store.rows.outputs[store.output.value];
  if (store.rows.outputs.length > 1) columns.push(["output", () => output]);
  const marks = store.rows.marks ?? (await askForMarks(store, rows));
  for (const [name, texts] of marks?.index ?? [])
    columns.push([name, (row, line) => texts?.[store.rows.marks ? row : line] ?? store.position(row)]);
  if (marks) columns.push(["data", () => marks.data]);
  const lines = Array.from(rows, (row, line) => columns.map(([, cell]) => cell(row, line)));
  const text = toCsv([columns.map(([name]) => name), ...lines]);
  // Without a byte order mark, Excel takes other letters for those of its own code page.
  return /[\u0080-\uffff]/.test(text) ? `\ufeff${text}` : text;
}

function askForMarks({ kernel }: Store, rows: Uint32Array): Promise<RowMarks | null> {
  const tooLate = new Promise<null>((resolve) => setTimeout(resolve, PATIENCE_MS, null));
  return Promise.race([kernel.ask("marks", {}, rows).catch(() => null), tooLate]);
}

/** A spreadsheet would turn 007 into 7, so where both are classes an apostrophe keeps it text. */
function keptApart(names: string[]): string[] {
  const numbers = names.map((name) => (name.trim() ? Number(name) : Number.NaN));
  const hasTwin = (code: number) => numbers.indexOf(numbers[code]) !== numbers.lastIndexOf(numbers[code]);
  return names.map((name, code) => (hasTwin(code) && name !== String(numbers[code]) ? `'${name}` : name));
}
