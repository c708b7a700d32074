/** The state of one model, which all of its views share. */

import { batch, computed, type Signal, signal } from "@preact/signals";
import { DEFAULT_CAMERA, WINDOW } from "../geometry/camera";
import { decodeRows, type EncodedRows, encodeRows } from "../wire";
import { byConfidence, byError, byLabel, byPrediction, fromKernel } from "./colouring";
import { createDetail } from "./detail";
import type { Host, Wire } from "./host";
import { Kernel } from "./kernel";
import { createMotion } from "./motion";
import { mistakes, predictedClasses, unmatched } from "./outcomes";
import { PreviewCache } from "./previews";
import { type Combine, combine, NO_ROWS, toMask } from "./selection";
import { Shared, type Stamped } from "./shared";
import { createTimeline } from "./timeline";
import type { Camera, Colours, Limits, Newest, Rows } from "./types";
import { type Hideable, visibleRows } from "./visibility";

export type Store = ReturnType<typeof createStore>;

const GLIDE_MS = 320;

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
  const labels = follow<Rows["labels"]>(host, "labels");
  const rows: Rows = {
    ...follow<Rows>(host, "rows").value,
    // They change with the output that is chosen, so whatever reads them follows.
    get labels() {
      return labels.value;
    },
  };
  const newest = follow<Newest>(host, "frame");
  const colours = follow<Colours>(host, "colours");
  const groups = follow<{ groups: Group[] }>(host, "groups", { groups: [] });
  const kernel = new Kernel(host, rows.count);

  const setting = <T>(name: string, initial: T) =>
    new Shared(initial, host.author, (value, serial) => host.send({ name, value, serial }));
  const settings = {
    limits: setting<Limits | null>("limits", null),
    hidden: setting<Hideable[]>("hidden", []),
    color_by: setting("color_by", "label"),
    epoch: setting<number | null>("epoch", null),
    dims: setting<2 | 3>("dims", 2),
    camera: setting<Camera>("camera", DEFAULT_CAMERA),
    fade: setting("fade", false),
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

  const timeline = createTimeline(host, kernel, newest, settings.epoch);
  const { frame } = timeline;
  const { picture, moving } = createMotion(frame, () => (timeline.playing.value ? timeline.stepMs() : GLIDE_MS));
  const classCount = () => (rows.labels.kind === "classes" ? rows.labels.names.length : 0);
  // Whatever order the updates come in, the plane of four classes is never drawn flat.
  const dims = computed(() => {
    if (frame.value.columns.length < 3) return 2;
    return classCount() === 4 && newest.value.layout.mode === "plane" ? 3 : settings.dims.value;
  });
  const layingOut = signal(0);
  const redraws = computed(() => rows.redraws && kernel.live && timeline.shown.value === timeline.epochs.value.at(-1));

  const label = computed(() => byLabel(rows));
  const predicted = computed(() => predictedClasses(rows, frame.value));
  const prediction = computed(() => byPrediction(rows, frame.value, predicted.value, label.value));
  const wrong = computed(() => mistakes(rows, predicted.value));
  const classes = computed(() => label.value ?? prediction.value);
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
    get label() {
      return label.value;
    },
    author: host.author,
    /** Whether a kernel is there to ask. */
    get live() {
      return kernel.live;
    },
    gone: host.gone,
    /** A row's number in the user's data. */
    position: (row: number) => rows.positions?.[row] ?? row,
    get classCount() {
      return classCount();
    },
    timeline,
    picture,
    moving,
    dims,
    chosenDims: settings.dims,
    camera: settings.camera,
    layout: computed(() => newest.value.layout),
    layingOut,
    /** Ask the kernel for another mode, pair, output or number of dimensions. */
    async layOut(change: object) {
      layingOut.value++;
      await kernel.ask("lay_out", change).catch((error: Error) => {
        kernel.failure.value = error.message;
      });
      layingOut.value--;
    },
    unmatched: computed(() => unmatched(frame.value)),
    fade: settings.fade,
    detail: createDetail(kernel, frame, redraws, settings.limits),
    predicted,
    prediction,
    classes,
    colouring: computed(() => chosen.value ?? classes.value),
    awaitingColours: computed(() => !chosen.value && !host.gone.value),
    colourBy: settings.color_by,
    colourChoices: computed(() => colours.value.choices),
    thumbnails: settings.thumbnails,
    groups: computed(() => groups.value.groups),
    kernel,
    previews: new PreviewCache(rows, kernel),
    wrong,
    limits: computed<Limits>(
      () => settings.limits.value ?? (dims.value === 3 ? WINDOW : [picture.value.bounds[0], picture.value.bounds[1]]),
    ),
    visible: computed(() => visibleRows(rows, classes.value, settings.hidden.value)),
    selected: computed(() => (selection.value.length ? toMask(selection.value, rows.count) : null)),
    select(picked: Uint32Array, how: Combine = "replace") {
      selection.set(combine(selection.value, picked, how, rows.count));
    },
  };
}
