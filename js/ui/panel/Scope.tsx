import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Finding, Input } from "../../protocol";
import type { TabProps } from "../view";

interface ScopeProps extends TabProps {
  ask: (within?: Uint32Array) => void;
  answer: Finding | null;
  /** The rows that the analysis is about unless it is told otherwise, in a view with held-out rows. */
  side?: "Training rows" | "Held-out rows";
  /** Whatever else the question depends on. */
  options?: unknown;
  children?: ComponentChildren;
}

/** Asks about all rows or the selection, and again when that selection changes, or what the answer read. */
export function Scope({ view, open, ask, answer, side, options, children }: ScopeProps) {
  const { store } = view;
  const within = useSignal(false);
  const rows = within.value && view.scope.value.length ? view.scope.value : undefined;
  const askedAt = useAsking({ view, open }, () => ask(rows), [rows, options], answer?.reads);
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

const EVERY_INPUT: Input[] = ["labels", "drops", "confirmations", "threshold", "epoch"];

/**
 * Asks while the tab is open, whenever `about` changes, or an edit or a threshold that the last answer `reads`.
 * Returns a notice, if the answer is out of date.
 */
export function useAsking({ view: { store }, open }: TabProps, ask: () => void, about: unknown[], reads = EVERY_INPUT) {
  const { threshold } = store;
  const inputs = {
    ...store.edits.inputs,
    threshold: {
      revision: threshold.settled,
      unheard: { value: threshold.unheard.value || threshold.value !== threshold.settled.value },
    },
  };
  const followed = reads.filter((name) => name !== "epoch");
  const newest = store.timeline.epochs.value.at(-1)?.number;
  const askedAt = useSignal(newest);
  const askedOf = useSignal(store.rows.count);
  const question = [...about, store.rows.previewKind];
  const revisions = Object.fromEntries(Object.entries(inputs).map(([name, { revision }]) => [name, revision.value]));
  const asked = useRef<{ question: unknown[]; revisions: typeof revisions } | null>(null);
  const again = () => {
    asked.current = { question, revisions };
    askedAt.value = newest;
    askedOf.value = store.rows.count;
    ask();
  };
  useLayoutEffect(() => {
    const last = asked.current;
    const isCurrent =
      last?.question.every((part, k) => part === question[k]) &&
      followed.every((name) => last.revisions[name] === revisions[name]);
    if (open && !isCurrent) again();
  });
  if (followed.some((name) => inputs[name].unheard.value))
    return <p class="featviz-hint featviz-late">Out of date, until the kernel has the last change.</p>;
  const isOfOlderEpoch = reads.includes("epoch") && askedAt.value !== newest;
  if (!isOfOlderEpoch && askedOf.value === store.rows.count) return null;
  return (
    <p class="featviz-hint">
      {isOfOlderEpoch ? `This is about ${store.timeline.unit.value} ${askedAt.value}.` : "Rows were added since."}{" "}
      <button type="button" class="featviz-link" onClick={again}>
        Ask again
      </button>
    </p>
  );
}
