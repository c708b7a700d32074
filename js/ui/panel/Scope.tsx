import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { TabProps } from "../view";

interface ScopeProps extends TabProps {
  ask: (within?: Uint32Array) => void;
  /** The rows that the analysis is about unless it is told otherwise, in a view with held-out rows. */
  side?: "Training rows" | "Held-out rows";
  /** Whatever else the question depends on. */
  options?: unknown;
  children?: ComponentChildren;
}

/** Asks about all rows or the selection, and again when that selection, the labels or the threshold change. */
export function Scope({ view, open, ask, side, options, children }: ScopeProps) {
  const { store } = view;
  const within = useSignal(false);
  const rows = within.value && view.scope.value.length ? view.scope.value : undefined;
  const askedAt = useAsking({ view, open }, () => ask(rows), rows, options);
  const choose = (selection: boolean) => () => {
    view.scope.value = store.selection.value;
    within.value = selection;
  };
  return (
    <div class="featviz-scope">
      <button type="button" class="featviz-button" aria-pressed={!rows} onClick={choose(false)}>
        {(store.rows.heldOut && side) || "All rows"}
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

/** Which rows, epoch and layer an answer is about. */
export function About({ of: { answer } }: { of: { answer: { scope: string; summary?: string } | null } }) {
  return !answer || answer.summary?.includes(answer.scope) ? null : (
    <small class="featviz-about">Of {answer.scope}.</small>
  );
}

/** Asks while the tab is open, whenever the last answer is out of date. Returns a notice, if epochs or rows have come since. */
export function useAsking({ view: { store }, open }: TabProps, ask: () => void, ...about: unknown[]) {
  const newest = store.timeline.epochs.value.at(-1)?.number;
  const askedAt = useSignal(newest);
  const askedOf = useSignal(store.rows.count);
  const basis = [...about, store.edits.revision.value, store.threshold.settled.value, store.rows.previewKind];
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
  if (
    store.edits.unheard.value ||
    store.threshold.unheard.value ||
    store.threshold.value !== store.threshold.settled.value
  )
    return <p class="featviz-hint featviz-late">Out of date, until the kernel has the last change.</p>;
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
