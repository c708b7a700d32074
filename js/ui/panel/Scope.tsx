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
  useLayoutEffect(() => ask(), []);
  const choose = (selection: boolean) => () => {
    within.value = selection;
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
    </div>
  );
}
