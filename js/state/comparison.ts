import type { Labels } from "../protocol";
import type { Action } from "./actions";
import { cellsOf } from "./edits";
import type { Store } from "./store";

/** What is done in one of these shows in all at once. `linked` names the settings, as the kernel does. */
export function linkStores(stores: Store[], linked: string[]): Store[] {
  for (const store of stores) {
    const others = stores.filter((other) => other !== store);
    store.selection.followers = others.map(({ selection }) => selection);
    if (linked.includes("limits")) store.zoom.followers = others.map(({ zoom }) => zoom);
    if (linked.includes("fade")) store.fade.followers = others.map(({ fade }) => fade);
    for (const other of others) {
      const sharesLabels = haveSameLabels(store.rows.labels, other.rows.labels);
      store.edits.followers.push((action) => share(action, store.rows.labels, other, sharesLabels));
    }
  }
  return stores;
}

/** With no kernel, as featviz_widget/_session/shared_edits.py does with one. */
function share(action: Action, labels: Labels, { edits, rows: own }: Store, sharesLabels: boolean): void {
  if (action.kind === "undo" || action.kind === "redo") edits.follow(action);
  if (action.kind !== "edit") return;
  const { rows, values, dropped, confirmed } = action.step.change.now;
  const wanted = {
    dropped: dropped && !!dropped[0],
    ...(sharesLabels && {
      value: values && translator(labels, own.labels)(values[0]),
      confirmed: confirmed && !!confirmed[0],
    }),
  };
  if (sharesLabels || dropped) edits.follow({ kind: "edit", step: edits.stepFor(action.step, rows, wanted) });
}

/** Two models may hold the same classes in another order. A class that the second lacks becomes no label. */
function translator(from: Labels, to: Labels): (cell: number) => number {
  if (from.kind !== "classes" || to.kind !== "classes") return (cell) => cell;
  const codes = new Map(to.names.map((name, code) => [name, code]));
  return (cell) => codes.get(from.names[cell]) ?? to.names.length;
}

function haveSameLabels(one: Labels, other: Labels): boolean {
  const [translated, cells] = [translator(one, other), cellsOf(other)];
  return one.kind === other.kind && cellsOf(one).every((cell, row) => Object.is(translated(cell), cells[row]));
}
