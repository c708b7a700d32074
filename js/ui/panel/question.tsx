/** A question for the kernel, as a control sees it: waiting, failed or answered. */

import { useSignal } from "@preact/signals";
import { useRef } from "preact/hooks";

export interface Question<T> {
  waiting: boolean;
  error: string | null;
  answer: T | null;
  /** Track a new question, forgetting the last. */
  track(promise: Promise<T> | null): void;
}

export function useQuestion<T>(): Question<T> {
  const idle = { waiting: false, error: null, answer: null };
  const state = useSignal<Omit<Question<T>, "track">>(idle);
  const latest = useRef<Promise<T> | null>(null);
  return {
    ...state.value,
    track(promise) {
      latest.current = promise;
      state.value = { ...idle, waiting: promise !== null };
      const settle = (outcome: object) => {
        if (latest.current === promise) state.value = { ...idle, ...outcome };
      };
      promise?.then(
        (answer) => settle({ answer }),
        (error: Error) => settle({ error: error.message }),
      );
    },
  };
}

export function Progress({ of: { waiting, error } }: { of: Pick<Question<unknown>, "waiting" | "error"> }) {
  if (waiting) return <p class="featviz-hint featviz-waiting">Waiting for the kernel…</p>;
  return error === null ? null : (
    <p class="featviz-note featviz-bad" role="alert">
      {error}
    </p>
  );
}
