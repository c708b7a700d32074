/** The labels as edited: those that were given, then the kernel's edits, then ours that it has yet to hear of. */

import { computed, type ReadonlySignal, signal } from "@preact/signals";
import type { Codes, Column, Edits, History, Labels, ReviewMessage } from "../protocol";
import { decodeRows } from "../wire";
import { type Action, afterActions, type Change, type Step, stepOf, toMessage } from "./actions";
import type { Kernel } from "./kernel";
import { toPositions } from "./selection";

export type EditStore = ReturnType<typeof createEdits>;

/** What an edit sets its rows to. A field that is left out stays as it is. */
export interface Wanted {
  value?: number;
  dropped?: boolean;
  confirmed?: boolean;
}

interface FromKernel {
  given: ReadonlySignal<Labels>;
  edits: ReadonlySignal<Edits>;
  history: ReadonlySignal<History>;
  review: ReadonlySignal<ReviewMessage>;
  output: ReadonlySignal<number>;
}

const NO_CHANGES: Change[] = [];
const REMEMBERED_STEPS = 50;

export function cellsOf(labels: Labels): Codes | Column {
  return labels.kind === "classes" ? labels.codes : labels.values;
}

export function newId(): string {
  return Math.random().toString(36).slice(2);
}

export function createEdits(kernel: Kernel, author: string, sent: FromKernel) {
  const { given, output } = sent;
  const count = computed(() => cellsOf(given.value).length);
  const own = signal<{ number: number; action: Action }[]>([]);
  const unheard = computed(() => own.value.filter(({ number }) => number > (sent.history.value.heard[author] ?? 0)));
  // The kernel does not send back what a step of many rows changed.
  let remembered: Step[] = [];
  const decided = computed(() => {
    const { done, undone, place } = sent.history.value;
    const [older, newer] = [done, undone].map((steps) =>
      steps.map((step) => (step.change ? null : remembered.find(({ id }) => id === step.id)) ?? stepOf(step)),
    );
    const start = { done: older, undone: newer, place, review: sent.review.value.review, changes: [] };
    return afterActions(
      start,
      unheard.value.map(({ action }) => action),
    );
  });
  // The same list for as long as it is the same, so that a turn of the review does not draw the plot again.
  let lastChanges = NO_CHANGES;
  const changes = computed(() => {
    const now = decided.value.changes;
    if (now.length !== lastChanges.length || now.some((change, k) => change !== lastChanges[k])) lastChanges = now;
    return lastChanges;
  });
  /** A row is dropped from every output. */
  const pending = (field: "values" | "dropped" | "confirmed") =>
    changes.value.flatMap(({ rows, [field]: to, output: of }) =>
      to && (field === "dropped" || of === output.value) ? [{ rows, to }] : [],
    );

  const labels = computed((): Labels => {
    const base = given.value;
    const { relabelled, values } = sent.edits.value;
    const edits = pending("values");
    if (!values.length && !edits.length) return base;
    const cells = base.kind === "classes" ? base.codes.slice() : Float64Array.from(base.values);
    for (const edit of [{ rows: decodeRows(relabelled), to: values }, ...edits]) write(cells, edit);
    return base.kind === "classes" ? { ...base, codes: cells as Codes } : { ...base, values: cells as Column };
  });
  /** 1 for each row that is so; null when none is. */
  const flags = (field: "dropped" | "confirmed") =>
    computed(() => {
      const edits = [{ rows: decodeRows(sent.edits.value[field]), to: [1] }, ...pending(field)];
      if (!edits.some(({ rows }) => rows.length)) return null;
      const mask = new Uint8Array(count.value);
      for (const edit of edits) write(mask, edit);
      return mask.includes(1) ? mask : null;
    });
  const [dropped, confirmed] = [flags("dropped"), flags("confirmed")];

  /** Whether the kernel has yet to hear of an edit that may change that field. */
  const isUnheard = (field: "values" | "dropped" | "confirmed") =>
    unheard.value.some(({ action }) =>
      action.kind === "edit" ? action.step.change.now[field] : action.kind === "undo" || action.kind === "redo",
    );
  const input = (field: "values" | "dropped" | "confirmed", read: (edits: Edits) => ArrayLike<number>[]) => ({
    revision: whileEqual(() => [[output.value], ...read(sent.edits.value)]),
    unheard: computed(() => isUnheard(field)),
  });

  let made = 0;
  const act = (action: Action) => {
    const number = ++made;
    own.value = [...unheard.peek(), { number, action }];
    if (!kernel.live) {
      for (const follow of followers) follow(action);
      return;
    }
    const [fields, rows, numbers] = toMessage(action);
    const known = given.peek();
    const classes = known.kind === "classes" ? known.names.length : 0;
    kernel.ask("act", { ...fields, number, classes }, rows, numbers).catch((error: Error) => {
      kernel.failure.value = error.message;
      // With Python gone the edits stay, to be downloaded.
      if (kernel.live) own.value = own.peek().filter((each) => each.number !== number);
    });
  };
  /** Told of each action when there is no kernel to pass it on to other views. */
  const followers: ((action: Action) => void)[] = [];

  const stepFor = (about: Omit<Step, "output" | "change">, rows: Uint32Array, wanted: Wanted): Required<Step> => {
    const was: Change = { output: output.peek(), rows };
    const now = { ...was };
    const set = (
      field: "values" | "dropped" | "confirmed",
      to?: number | boolean,
      cells?: ArrayLike<number> | null,
    ) => {
      if (to === undefined) return;
      was[field] = Float64Array.from(rows, (row) => cells?.[row] ?? 0);
      now[field] = [Number(to)];
    };
    set("values", wanted.value, cellsOf(labels.peek()));
    set("dropped", wanted.dropped, dropped.peek());
    // It was the old label that was confirmed.
    set("confirmed", wanted.confirmed ?? (wanted.value === undefined ? undefined : false), confirmed.peek());
    return { ...about, output: was.output, change: { was, now } };
  };

  /** The rows that differ from what was given. */
  const changed = computed(() => {
    const [was, now] = [cellsOf(given.value), cellsOf(labels.value)];
    if (was === now && !dropped.value) return new Uint32Array();
    const mask = dropped.value?.slice() ?? new Uint8Array(now.length);
    if (was !== now) for (let i = 0; i < now.length; i++) if (!Object.is(was[i], now[i])) mask[i] = 1;
    return toPositions(mask);
  });
  const lastUnheard = computed(
    () => unheard.value.filter(({ action }) => ["edit", "undo", "redo"].includes(action.kind)).at(-1)?.number ?? 0,
  );

  return {
    given,
    labels,
    dropped,
    confirmed,
    /** The rows that were not dropped; undefined when that is all of them. */
    kept: computed(() => (dropped.value ? toPositions(dropped.value.map((is) => 1 - is)) : undefined)),
    changed,
    /** The rows that a file of edits lists: also those that are kept, and those whose edit Python may still hold. */
    listed: computed(() => {
      const { relabelled, dropped: gone, confirmed: checked } = sent.edits.value;
      const mask = confirmed.value?.slice() ?? new Uint8Array(count.value);
      for (const rows of [changed.value, ...[relabelled, gone, checked].map(decodeRows)])
        write(mask, { rows, to: [1] });
      return toPositions(mask);
    }),
    /** The number of the last edit, undo or redo that no kernel has heard of; 0 if there is none. */
    lastUnheard,
    touched: computed(() => sent.edits.value.touched || changes.value.length > 0),
    /** What an analysis may read. Each `revision` changes when the kernel's copy does. */
    inputs: {
      labels: input("values", ({ relabelled, values }) => [decodeRows(relabelled), values]),
      drops: input("dropped", (edits) => [decodeRows(edits.dropped)]),
      confirmations: input("confirmed", (edits) => [decodeRows(edits.confirmed)]),
    },
    /** Whether there are edits that the kernel has yet to hear of. */
    unheard: computed(() => lastUnheard.value > 0),
    decided,
    act,
    followers,
    stepFor,
    /** Take an action that another view has taken, and tell no one. */
    follow(action: Action) {
      own.value = [...unheard.peek(), { number: ++made, action }];
    },
    /** `rows` must be sorted. */
    edit(name: string, rows: Uint32Array, wanted: Wanted, review: string | null = null, place = 0) {
      const step = stepFor({ id: newId(), name, review, place }, rows, wanted);
      if (rows.length > 1) remembered = [...remembered.slice(1 - REMEMBERED_STEPS), step];
      act({ kind: "edit", step });
    },
  };
}

/** A signal that keeps its value for as long as the arrays that it reads hold the same numbers. */
function whileEqual(read: () => ArrayLike<number>[]): ReadonlySignal<unknown> {
  let last: ArrayLike<number>[] = [];
  return computed(() => {
    const now = read();
    if (now.length !== last.length || now.some((array, k) => !areEqual(array, last[k]))) last = now;
    return last;
  });
}

function areEqual(a: ArrayLike<number>, b: ArrayLike<number>): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (!Object.is(a[i], b[i])) return false;
  return true;
}

function write(cells: Codes | Column, { rows, to }: { rows: Uint32Array; to: ArrayLike<number> }): void {
  for (let j = 0; j < rows.length; j++) cells[rows[j]] = to[to.length > 1 ? j : 0];
}
