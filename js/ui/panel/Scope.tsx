import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { ViewProps } from "../view";

interface ScopeProps extends ViewProps {
  ask: (within?: Uint32Array) => void;
  children?: ComponentChildren;
}

/** Asks about all rows at first, and again about all rows or the selection on a click. */
export function Scope({ view: { store }, ask, children }: ScopeProps) {
  const within = useSignal(false);
  const newest = store.timeline.epochs.value.at(-1)?.number;
  const askedAt = useSignal(newest);
  useLayoutEffect(() => ask(), []);
  const choose = (selection: boolean) => () => {
    within.value = selection;
    askedAt.value = newest;
    ask(selection ? store.selection.value : undefined);
  };
  return (
    <div class="featviz-scope">
      <button type="button" class="featviz-button" aria-pressed={!within.value} onClick={choose(false)}>
        All rows
      </button>
      <button
        type="button"
        class="featviz-button"
        aria-pressed={within.value}
        disabled={!store.selection.value.length}
        onClick={choose(true)}
      >
        In selection
      </button>
      {children}
      {askedAt.value !== store.timeline.shown.value.number && (
        <p class="featviz-hint">
          From the features at {store.timeline.unit.value} {askedAt.value}, the newest when asked.
        </p>
      )}
    </div>
  );
}
