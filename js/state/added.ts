/** Rows that were added. Only they are sent, and whatever the page already holds is continued with them. */

import { computed, effect, type ReadonlySignal, signal } from "@preact/signals";
import type { AddedMessage, AddedRows, Codes, Colours, Column, Frame, Groups, Labels, RowsMessage } from "../protocol";
import { decodeRows, encodeRows } from "../wire";

type Cells = Codes | Column;

/** featviz_widget/_layouts/frame.py has the same words. */
const LACKING = "The rows that were added later are not drawn here.";

/** `resend` asks for everything again, when some rows were missed, as after a reload. */
export function createAdded(
  first: ReadonlySignal<RowsMessage>,
  latest: ReadonlySignal<AddedMessage>,
  resend: () => Promise<unknown>,
) {
  const held = signal<AddedRows[]>([]);
  const count = computed(() => {
    const last = held.value.at(-1);
    return Math.max(first.value.count, last ? last.start + last.count : 0);
  });
  let asking = false;
  effect(() => {
    first.value;
    for (const batch of latest.value.batches) {
      if (batch.start === count.peek()) held.value = [...held.peek(), batch];
      else if (batch.start > count.peek() && !asking) {
        asking = true;
        resend().then(() => {
          asking = false;
        }, console.warn);
      }
    }
  });
  const after = (length: number) => held.value.filter(({ start }) => start >= length);

  /** One cell for each row: the given ones, then those that `part` finds in each batch, or else `none`. */
  const continued = <T extends Cells>(
    cells: T,
    none: number,
    part?: (batch: AddedRows) => Cells | null | undefined,
  ): T => {
    if (cells.length >= count.value)
      return cells.length === count.value ? cells : (cells.subarray(0, count.value) as T);
    const parts = after(cells.length).map((batch) => [part?.(batch) ?? [], batch.start] as const);
    const isFine = parts.some(([own]) => own instanceof Float64Array) && cells instanceof Float32Array;
    const whole = new (isFine ? Float64Array : (cells.constructor as Float64ArrayConstructor))(count.value);
    whole.fill(none, cells.length).set(cells);
    for (const [own, start] of parts) whole.set(own, start);
    return whole as T;
  };

  return {
    count,
    rows: computed((): RowsMessage => {
      const rows = first.value;
      const later = after(rows.count);
      if (!later.length) return rows;
      const numbered = ({ position, count }: AddedRows) => Float64Array.from({ length: count }, (_, k) => position + k);
      return {
        ...rows,
        count: count.value,
        firstAdded: rows.firstAdded ?? rows.count,
        heldOut: continued(rows.heldOut ?? new Uint8Array(rows.count), 1),
        audited: rows.audited && continued(rows.audited, 0),
        positions: rows.positions && continued(Float64Array.from(rows.positions), 0, numbered),
      };
    }),
    /** The batch that a row came in, if it is not among the first. */
    of: (row: number) => after(first.value.count).find(({ start, count }) => row >= start && row < start + count),
    labels(labels: Labels, output: number): Labels {
      const part = (batch: AddedRows) => (batch.output === output ? batch.labels : null);
      if (labels.kind === "targets") return { ...labels, values: continued(labels.values, Number.NaN, part) };
      const sentences = labels.sentences && continued(labels.sentences, 0, (batch) => batch.sentences);
      return { ...labels, codes: continued(labels.codes, labels.names.length, part), sentences };
    },
    /** `none` is the prediction of a row that has none. */
    frame(frame: Frame, none: number): Frame {
      if (frame.columns[0].length === count.value) return frame;
      const own = (batch?: AddedRows) => (batch?.frame?.serial === frame.serial ? batch.frame : null);
      const last = own(after(frame.columns[0].length).at(-1));
      // The last rows to arrive say these about all the rows.
      const { background, bounds, caption, details, notes, tag } = last ?? frame;
      return {
        ...frame,
        columns: frame.columns.map((column, axis) => continued(column, Number.NaN, (each) => own(each)?.columns[axis])),
        predicted: frame.predicted && continued(frame.predicted, none, (each) => own(each)?.predicted),
        confidence: frame.confidence && continued(frame.confidence, Number.NaN, (each) => own(each)?.confidence),
        unmatched: frame.unmatched && continued(frame.unmatched, 0, (each) => own(each)?.unmatched),
        background,
        bounds,
        caption,
        details,
        tag,
        notes: last || notes.includes(LACKING) ? notes : [...notes, LACKING],
      };
    },
    colours: (colours: Colours): Colours => ({
      ...colours,
      values: colours.values && continued(colours.values, Number.NaN, (each) => each.colours),
      codes: colours.codes && continued(colours.codes, colours.names?.length ?? 0, (each) => each.colours),
    }),
    groups({ groups, count: then }: Groups): Groups["groups"] {
      const later = after(then).filter(({ group }) => group !== null);
      const named = new Map(groups.map((group) => [group.name, group]));
      for (const name of new Set(later.map(({ group }) => group as string))) {
        const old = named.get(name);
        const more = later
          .filter(({ group }) => group === name)
          .flatMap(({ start, count }) => Array.from({ length: count }, (_, k) => start + k));
        const rows = Uint32Array.from([...(old ? decodeRows(old) : []), ...more]);
        named.set(name, { name, size: rows.length, ...encodeRows(rows, count.value) });
      }
      return [...named.values()];
    },
  };
}
