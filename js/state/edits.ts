/** The labels as edited: those that were given, then the kernel's edits, then ours that it has yet to hear of. */

import { computed, type ReadonlySignal, signal } from "@preact/signals";
import type { Codes, Column, Edits, Labels } from "../protocol";
import { decodeRows } from "../wire";
import type { Step } from "./history";
import type { Kernel } from "./kernel";
import { toPositions } from "./selection";

type Field = "values" | "dropped";

interface Edit {
  number: number;
  output: number;
  field: Field;
  rows: Uint32Array;
  /** One for all the rows, or one each. */
  to: Float64Array<ArrayBuffer>;
}

export function cellsOf(labels: Labels): Codes | Column {
  return labels.kind === "classes" ? labels.codes : labels.values;
}

export function createEdits(
  kernel: Kernel,
  author: string,
  given: ReadonlySignal<Labels>,
  kernels: ReadonlySignal<Edits>,
  output: ReadonlySignal<number>,
) {
  const count = computed(() => cellsOf(given.value).length);
  const own = signal<Edit[]>([]);
  const unheard = computed(() => own.value.filter(({ number }) => number > (kernels.value.heard[author] ?? 0)));
  const pending = (field: Field) =>
    unheard.value.filter((edit) => edit.field === field && edit.output === output.value);

  const labels = computed((): Labels => {
    const base = given.value;
    const { relabelled, values } = kernels.value;
    const edits = pending("values");
    if (!values.length && !edits.length) return base;
    const cells = base.kind === "classes" ? base.codes.slice() : Float64Array.from(base.values);
    for (const edit of [{ rows: decodeRows(relabelled), to: values }, ...edits]) write(cells, edit);
    return base.kind === "classes" ? { ...base, codes: cells as Codes } : { ...base, values: cells as Column };
  });
  /** 1 for each row that was dropped; null when none is. */
  const dropped = computed(() => {
    const edits = [{ rows: decodeRows(kernels.value.dropped), to: [1] }, ...pending("dropped")];
    if (!edits.some(({ rows }) => rows.length)) return null;
    const mask = new Uint8Array(count.value);
    for (const edit of edits) write(mask, edit);
    return mask.includes(1) ? mask : null;
  });

  let made = 0;
  const make = (field: Field, rows: Uint32Array, to: Edit["to"], undoes: boolean) => {
    const edit = { number: ++made, output: output.peek(), field };
    own.value = [...unheard.peek(), { ...edit, rows, to }];
    if (!kernel.live) return;
    kernel.ask("edit", { ...edit, undoes }, rows, to).catch((error: Error) => {
      kernel.failure.value = error.message;
      // With Python gone the edits stay, to be downloaded.
      if (kernel.live) own.value = own.peek().filter(({ number }) => number !== edit.number);
    });
  };
  const step = (name: string, field: Field, rows: Uint32Array, to: number): Step => {
    const cells = field === "values" ? cellsOf(labels.peek()) : dropped.peek();
    const each = Float64Array.from(rows, (row) => cells?.[row] ?? 0);
    const was = each.every((value) => value === each[0]) ? each.slice(0, 1) : each;
    return {
      name,
      redo: () => make(field, rows, Float64Array.of(to), false),
      undo: () => make(field, rows, was, true),
    };
  };

  return {
    given,
    labels,
    dropped,
    /** The rows that were not dropped; undefined when that is all of them. */
    kept: computed(() => (dropped.value ? toPositions(dropped.value.map((is) => 1 - is)) : undefined)),
    /** The rows that differ from what was given. */
    changed: computed(() => {
      const [was, now] = [cellsOf(given.value), cellsOf(labels.value)];
      if (was === now && !dropped.value) return new Uint32Array();
      const mask = dropped.value?.slice() ?? new Uint8Array(now.length);
      if (was !== now) for (let i = 0; i < now.length; i++) if (!Object.is(was[i], now[i])) mask[i] = 1;
      return toPositions(mask);
    }),
    touched: computed(() => kernels.value.touched || own.value.length > 0),
    /** Changes when the kernel's labels do. */
    revision: kernels,
    unheard,
    /** `rows` must be sorted. */
    relabel: (rows: Uint32Array, to: number) => step("relabel", "values", rows, to),
    drop: (rows: Uint32Array, drops = true) => step(drops ? "drop" : "restore", "dropped", rows, +drops),
  };
}

function write(cells: Codes | Column, { rows, to }: { rows: Uint32Array; to: ArrayLike<number> }): void {
  for (let j = 0; j < rows.length; j++) cells[rows[j]] = to[to.length > 1 ? j : 0];
}
