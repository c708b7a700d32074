/** The state of one model, which all of its views share. */

import { batch, computed, type Signal, signal } from "@preact/signals";
import { decodeRows, type EncodedRows, encodeRows } from "../wire";
import { byConfidence, byError, byLabel, byPrediction, fromKernel } from "./colouring";
import type { Host, Wire } from "./host";
import { Kernel } from "./kernel";
import { mistakes, predictedClasses } from "./outcomes";
import { PreviewCache } from "./previews";
import { type Combine, combine, NO_ROWS, toMask } from "./selection";
import { Shared, type Stamped } from "./shared";
import type { Colours, Frame, Limits, Rows } from "./types";
import { type Hideable, visibleRows } from "./visibility";

export type Store = ReturnType<typeof createStore>;

export interface Group extends EncodedRows {
  name: string;
  size: number;
}

/** A signal that follows a wire. Without `initial`, the wire must have a value from the start. */
function follow<T>(host: Host, wire: Wire, initial?: T): Signal<T> {
  const value = signal(initial as T);
  host.watch<T>(wire, (next) => {
    value.value = next;
  });
  return value;
}

export function createStore(host: Host) {
  const rows = follow<Rows>(host, "rows").value;
  const frame = follow<Frame>(host, "frame");
  const colours = follow<Colours>(host, "colours");
  const groups = follow<{ groups: Group[] }>(host, "groups", { groups: [] });
  const kernel = new Kernel(host, rows.count);

  const setting = <T>(name: string, initial: T) =>
    new Shared(initial, host.author, (value, serial) => host.send({ name, value, serial }));
  const settings = {
    limits: setting<Limits | null>("limits", null),
    hidden: setting<Hideable[]>("hidden", []),
    color_by: setting("color_by", "label"),
    thumbnails: setting("thumbnails", false),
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
  const wrong = computed(() => mistakes(rows, predicted.value));
  const classes = computed(() => label ?? prediction.value);
  const sent = computed(() => fromKernel(colours.value.current));
  /** Null while the kernel has yet to send what was chosen. */
  const chosen = computed(() => {
    const key = settings.color_by.value;
    if (key === "label") return classes.value;
    if (key === "prediction") return prediction.value;
    if (key === "error") return byError(rows, frame.value, wrong.value);
    if (key === "confidence") return byConfidence(rows, frame.value);
    return key === colours.value.current.key ? sent.value : null;
  });

  return {
    rows,
    frame,
    selection,
    zoom: settings.limits,
    hidden: settings.hidden,
    label,
    predicted,
    prediction,
    classes,
    colouring: computed(() => chosen.value ?? classes.value),
    awaitingColours: computed(() => !chosen.value),
    colourBy: settings.color_by,
    colourChoices: computed(() => colours.value.choices),
    thumbnails: settings.thumbnails,
    groups: computed(() => groups.value.groups),
    kernel,
    previews: new PreviewCache(rows, kernel),
    wrong,
    limits: computed<Limits>(() => settings.limits.value ?? [frame.value.bounds[0], frame.value.bounds[1]]),
    visible: computed(() => visibleRows(rows, classes.value, settings.hidden.value)),
    selected: computed(() => (selection.value.length ? toMask(selection.value, rows.count) : null)),
    select(picked: Uint32Array, how: Combine = "replace") {
      selection.set(combine(selection.value, picked, how, rows.count));
    },
  };
}
