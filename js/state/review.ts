/** Rows to go through one at a time. The kernel keeps the review, so every display of a view shows the same one. */

import { computed, type ReadonlySignal } from "@preact/signals";
import { cellsOf, type EditStore, newId, type Wanted } from "./edits";

export interface Queue {
  rows: ArrayLike<number>;
  /** A class's code or a target for each row. Without them, the predictions are proposed. */
  likelier?: number[] | null;
  /** How many of the first rows look wrong. */
  doubted?: number;
}

export function createReview(edits: EditStore, output: ReadonlySignal<number>) {
  // Its proposals are for one output's labels, so it waits while another is shown.
  const current = computed(() => {
    const { review } = edits.decided.value;
    return review?.output === output.value ? review : null;
  });
  const place = computed(() => edits.decided.value.place);
  const row = computed((): number | undefined => current.value?.rows[place.value]);

  /** Each decision sets all that there is to the row, so that the last key decides it. */
  const decide = (wanted: Wanted, at = place.value) => {
    if (current.value?.rows[at] === undefined) return;
    const label = current.value.labels[at];
    const { value = label, dropped = false } = wanted;
    const confirmed = !dropped && Object.is(value, label);
    edits.edit("decision", Uint32Array.of(current.value.rows[at]), { value, dropped, confirmed }, current.value.id, at);
  };

  return {
    current,
    place,
    row,
    /** Returns the review's id. */
    open({ rows: order, likelier, doubted = 0 }: Queue, start = 0): string {
      const [rows, cells] = [Uint32Array.from(order), cellsOf(edits.labels.peek())];
      const labels = Float64Array.from(rows, (each) => cells[each]);
      const proposals = likelier ? Float64Array.from(likelier) : null;
      const opened = {
        id: newId(),
        output: output.peek(),
        rows,
        labels,
        proposals,
        doubted,
        purpose: "check" as const,
      };
      edits.act({ kind: "open", opened, place: start });
      return opened.id;
    },
    close() {
      if (current.value) edits.act({ kind: "close", review: current.value.id });
    },
    turn(by: number) {
      if (!current.value) return;
      const to = Math.max(0, Math.min(current.value.rows.length, place.value + by));
      if (to !== place.value) edits.act({ kind: "turn", review: current.value.id, place: to });
    },
    keep: () => decide({}),
    drop: () => decide({ dropped: true }),
    relabel: (value: number, at?: number) => decide({ value }, at),
    /** Takes back the last edit only if it was made in this review. Returns whether it was. */
    undo(): boolean {
      const last = edits.decided.value.done.at(-1);
      if (!last || last.review !== current.value?.id) return false;
      edits.act({ kind: "undo", id: last.id });
      return true;
    },
  };
}
