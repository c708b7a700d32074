/** The state of one model, which all of its views share. */

import { batch, computed, type Signal, signal } from "@preact/signals";
import { decodeRows, type EncodedRows, encodeRows } from "../wire";
import { byLabel, byPrediction } from "./colouring";
import type { Host } from "./host";
import { mistakes, predictedClasses } from "./outcomes";
import { type Combine, combine, NO_ROWS, toMask } from "./selection";
import { Shared, type Stamped } from "./shared";
import type { Frame, Limits, Rows } from "./types";
import { type Hideable, visibleRows } from "./visibility";

export type Store = ReturnType<typeof createStore>;

/** A signal that follows a wire, which always has a value. */
function follow<T>(host: Host, wire: "rows" | "frame"): Signal<T> {
  const value = signal<T>() as Signal<T>;
  host.watch<T>(wire, (next) => {
    value.value = next;
  });
  return value;
}

export function createStore(host: Host) {
  const rows = follow<Rows>(host, "rows").value;
  const frame = follow<Frame>(host, "frame");

  const setting = <T>(name: string, initial: T) =>
    new Shared(initial, host.author, (value, serial) => host.send({ name, value, serial }));
  const settings = {
    limits: setting<Limits | null>("limits", null),
    hidden: setting<Hideable[]>("hidden", []),
  };
  host.watch<Record<keyof typeof settings, Stamped<never>>>("settings", (all) =>
    batch(() => {
      for (const [name, { stamp, value }] of Object.entries(all)) {
        settings[name as keyof typeof settings].receive(stamp, () => value);
      }
    }),
  );

  const selection = new Shared(NO_ROWS, host.author, (positions, serial) => {
    const { encoding, bytes } = encodeRows(positions, rows.count);
    host.send({ name: "selection", value: { encoding }, serial }, bytes);
  });
  host.watch<Stamped<EncodedRows>>("selection", ({ stamp, value }) =>
    selection.receive(stamp, () => decodeRows(value, rows.count)),
  );

  const label = byLabel(rows);
  const predicted = computed(() => predictedClasses(rows, frame.value));
  const prediction = computed(() => byPrediction(rows, frame.value, predicted.value, label));
  const colouring = computed(() => label ?? prediction.value);

  return {
    rows,
    frame,
    selection,
    zoom: settings.limits,
    hidden: settings.hidden,
    label,
    predicted,
    prediction,
    colouring,
    wrong: computed(() => mistakes(rows, predicted.value)),
    limits: computed<Limits>(() => settings.limits.value ?? [frame.value.bounds[0], frame.value.bounds[1]]),
    visible: computed(() => visibleRows(rows, colouring.value, settings.hidden.value)),
    selected: computed(() => (selection.value.length ? toMask(selection.value, rows.count) : null)),
    select(picked: Uint32Array, how: Combine = "replace") {
      selection.set(combine(selection.value, picked, how, rows.count));
    },
  };
}
