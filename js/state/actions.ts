/** What the user does to the edits and the review, and its effect. featviz_widget/_protocol/history.py does the same. */

import type { Review, Step as SentStep } from "../protocol";

/** What some rows are set to. Each field has one number for all the rows, or one each. */
export interface Change {
  output: number;
  rows: Uint32Array;
  values?: ArrayLike<number>;
  dropped?: ArrayLike<number>;
  confirmed?: ArrayLike<number>;
}

export interface Step extends Omit<SentStep, "change"> {
  /** Missing where only the kernel knows it. */
  change?: { was: Change; now: Change };
}

export type Action =
  | { kind: "edit"; step: Required<Step> }
  | { kind: "undo" | "redo"; id: string }
  | { kind: "open"; opened: Review; place: number }
  | { kind: "turn"; review: string; place: number }
  | { kind: "close"; review: string };

export interface Decided {
  done: Step[];
  undone: Step[];
  review: Review | null;
  place: number;
  /** To make on top of the kernel's edits, in order. */
  changes: Change[];
}

export function afterActions(start: Decided, actions: Action[]): Decided {
  const state = { ...start, done: [...start.done], undone: [...start.undone], changes: [...start.changes] };
  const take = (step: Step, forwards: boolean) => {
    (forwards ? state.done : state.undone).push(step);
    if (step.change) state.changes.push(forwards ? step.change.now : step.change.was);
    if (step.review === state.review?.id) state.place = forwards ? step.place + 1 : step.place;
  };
  for (const action of actions) {
    switch (action.kind) {
      case "edit":
        state.undone = [];
        take(action.step, true);
        break;
      case "undo":
      case "redo": {
        const stack = action.kind === "undo" ? state.done : state.undone;
        if (stack.at(-1)?.id === action.id) take(stack.pop() as Step, action.kind === "redo");
        break;
      }
      case "open":
        state.review = action.opened;
        state.place = action.place;
        break;
      case "turn":
        if (action.review === state.review?.id) state.place = action.place;
        break;
      case "close":
        if (action.review === state.review?.id) state.review = null;
    }
  }
  return state;
}

export function stepOf({ change, ...step }: SentStep): Step {
  if (!change) return step;
  const [was, now] = [change.was, change.now].map(({ value, dropped, confirmed }) => ({
    output: step.output,
    rows: Uint32Array.of(change.row),
    values: [value ?? Number.NaN],
    dropped: [+dropped],
    confirmed: [+confirmed],
  }));
  return { ...step, change: { was, now } };
}

/** An action as the kernel takes it: its fields, the rows that it is about, and its numbers. */
export function toMessage(action: Action): [object, Uint32Array?, Float64Array<ArrayBuffer>?] {
  if (action.kind === "edit") {
    const { change, ...step } = action.step;
    const { rows, values = [], dropped, confirmed } = change.now;
    const flags = { dropped: dropped?.[0], confirmed: confirmed?.[0] };
    return [{ kind: "edit", ...step, ...flags }, rows, Float64Array.from(values)];
  }
  if (action.kind !== "open") return [action];
  const { id, output, rows, proposals, doubted } = action.opened;
  const numbers = new Float64Array(rows.length + (proposals?.length ?? 0));
  numbers.set(rows);
  numbers.set(proposals ?? [], rows.length);
  return [{ kind: "open", review: id, output, doubted, count: rows.length, place: action.place }, undefined, numbers];
}
