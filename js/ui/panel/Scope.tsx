import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { TabProps } from "../view";

interface ScopeProps extends TabProps {
  ask: (within?: Uint32Array) => void;
  children?: ComponentChildren;
}

/** Asks about all rows or the selection, and again when that selection, the labels or the threshold change. */
export function Scope({ view, open, ask, children }: ScopeProps) {
  const { store } = view;
  const within = useSignal(false);
  const rows = within.value && view.scope.value.length ? view.scope.value : undefined;
  const askedAt = useAsking({ view, open }, () => ask(rows), rows);
  const choose = (selection: boolean) => () => {
    view.scope.value = store.selection.value;
    within.value = selection;
  };
  return (
    <div class="featviz-scope">
      <button type="button" class="featviz-button" aria-pressed={!rows} onClick={choose(false)}>
        All rows
      </button>
      <button
        type="button"
        class="featviz-button"
        aria-pressed={!!rows}
        disabled={!store.selection.value.length}
        onClick={choose(true)}
      >
        In selection
      </button>
      {children}
      {askedAt}
    </div>
  );
}

/** Asks while the tab is open, whenever the last answer is out of date. Returns a notice, if epochs or rows have come since. */
export function useAsking({ view: { store }, open }: TabProps, ask: () => void, about?: unknown) {
  const newest = store.timeline.epochs.value.at(-1)?.number;
  const askedAt = useSignal(newest);
  const askedOf = useSignal(store.rows.count);
  const basis = [about, store.edits.revision.value, store.threshold.settled.value, store.rows.previewKind];
  const asked = useRef<unknown[] | null>(null);
  const again = () => {
    asked.current = basis;
    askedAt.value = newest;
    askedOf.value = store.rows.count;
    ask();
  };
  useLayoutEffect(() => {
    if (open && !asked.current?.every((part, k) => part === basis[k])) again();
  });
  if (askedAt.value === newest && askedOf.value === store.rows.count) return null;
  return (
    <p class="featviz-hint">
      {askedAt.value === newest
        ? "Rows were added since."
        : `This is about ${store.timeline.unit.value} ${askedAt.value}.`}{" "}
      <button type="button" class="featviz-link" onClick={again}>
        Ask again
      </button>
    </p>
  );
}
