/** The state of one model, which all of its views share. */

import { batch, computed, effect, type ReadonlySignal, type Signal, signal } from "@preact/signals";
import { DEFAULT_CAMERA, WINDOW } from "../geometry/camera";
import type {
  AddedMessage,
  ChangesMessage,
  ColoursMessage,
  EncodedRows,
  FrameMessage,
  Groups,
  JournalMessage,
  Limits,
  RowsMessage,
  Settings,
} from "../protocol";
import { decodeRows, encodeRows } from "../wire";
import { createAdded } from "./added";
import { byConfidence, byError, byLabel, byPrediction, countCodes, fromKernel, uniform } from "./colouring";
import { partsOf } from "./diff";
import { createEdits } from "./edits";
import { createGhosts } from "./ghosts";
import { History } from "./history";
import type { Host, TraitName } from "./host";
import { judgesOf } from "./judging";
import { Kernel } from "./kernel";
import {
  fewLabelled,
  misclassified,
  occurringClasses,
  predictedClasses,
  predictedValues,
  unmatched,
  withoutDropped,
} from "./outcomes";
import { PreviewCache } from "./previews";
import { createReview } from "./review";
import type { Rows } from "./rows";
import { scoresOf } from "./scores";
import { type Combine, combine, NO_ROWS, toMask, toPositions } from "./selection";
import { type Stamped, Synced } from "./synced";
import { thresholded } from "./threshold";
import { createTimeline } from "./timeline";
import { createTopics } from "./topics";
import { createTransition } from "./transition";
import { visibleRows } from "./visibility";
import { WholeRows } from "./wholeRows";
import { createZoomMesh } from "./zoomMesh";

export type Store = ReturnType<typeof createStore>;

const TRANSITION_MS = 320;

/** How long the kernel may take to hear of a selection, before it is taken to be running a cell. */
const BUSY_MS = 100;

/** An object whose members are the values of some signals, so that whatever reads one follows it. */
function following<T>(signals: Record<string, ReadonlySignal>): T {
  const members = Object.entries(signals).map(([key, each]) => [key, { get: () => each.value }]);
  return Object.defineProperties({}, Object.fromEntries(members)) as T;
}

/** A signal that follows a trait, which has a value from the start. */
function traitSignal<T>(host: Host, trait: TraitName): Signal<T> {
  const value = signal(undefined as T);
  host.watch<T>(trait, (next) => {
    value.value = next;
  });
  return value;
}

export function createStore(host: Host) {
  const kernel: Kernel = new Kernel(host, () => rows.count);
  const firstRows = traitSignal<RowsMessage>(host, "rows");
  const added = createAdded(firstRows, traitSignal<AddedMessage>(host, "added"), () => kernel.ask("resend"));
  const rows = following<Rows>({
    ...Object.fromEntries(
      Object.keys(firstRows.value).map((key) => [key, computed(() => added.rows.value[key as keyof RowsMessage])]),
    ),
    labels: computed(() => edits.labels.value),
    palette: computed(() => new Map(settings.palette.value)),
  });
  const frameMessage = traitSignal<FrameMessage>(host, "frame");
  const colours = traitSignal<ColoursMessage>(host, "colours");
  const groups = traitSignal<Groups>(host, "groups");
  const changes = traitSignal<ChangesMessage>(host, "changes");
  const journal = traitSignal<JournalMessage>(host, "journal");
  const output = computed(() => frameMessage.value.layout.output);
  const sentLabels = traitSignal<Rows["labels"]>(host, "labels");
  const given = computed(() => added.labels(sentLabels.value, output.value));
  const edits = createEdits(kernel, host.author, {
    given,
    output,
    edits: traitSignal(host, "edits"),
    history: traitSignal(host, "history"),
    review: traitSignal(host, "review"),
  });
  const showsDropped = signal(false);
  const history = new History(edits, () => kernel.live);

  const setting = <K extends keyof Settings>(name: K, initial: Settings[K]) =>
    new Synced(initial, host.author, (value, serial) => host.send({ name, value, serial }));
  const settings = {
    limits: setting("limits", null),
    hidden: setting("hidden", []),
    color_by: setting("color_by", "label"),
    epoch: setting("epoch", null),
    dims: setting("dims", 2),
    camera: setting("camera", DEFAULT_CAMERA),
    fade: setting("fade", false),
    thumbnails: setting("thumbnails", false),
    topics: setting("topics", null),
    threshold: setting("threshold", null),
    palette: setting("palette", []),
  };
  host.watch<Record<keyof typeof settings, Stamped<never>>>("settings", (all) =>
    batch(() => {
      for (const [name, { stamp, value }] of Object.entries(all)) {
        settings[name as keyof typeof settings].receive(stamp, () => value);
      }
    }),
  );

  let busy: ReturnType<typeof setTimeout> | undefined;
  const selection: Synced<Uint32Array> = new Synced(NO_ROWS, host.author, (positions, serial) => {
    const { encoding, bytes } = encodeRows(positions, rows.count);
    const message = { name: "selection", value: { encoding }, serial };
    host.send(message, bytes);
    clearTimeout(busy);
    busy = setTimeout(() => selection.unheard.peek() && host.sendEarly?.(message, bytes), BUSY_MS);
  });
  host.watch<Stamped<EncodedRows>>("selection", ({ stamp, value }) =>
    selection.receive(stamp, () => decodeRows(value)),
  );

  const classCount = () => (sentLabels.value.kind === "classes" ? sentLabels.value.names.length : 0);
  const timeline = createTimeline(host, kernel, frameMessage, settings.epoch, (frame) =>
    added.frame(frame, sentLabels.value.kind === "classes" ? sentLabels.value.names.length : Number.NaN),
  );
  const frame = computed(() =>
    thresholded(timeline.frame.value, settings.threshold.value, frameMessage.value.layout.thresholdScale, classCount()),
  );
  const { geometry: own, moving } = createTransition(timeline.frame, rows.boundary, () =>
    timeline.playing.value ? timeline.stepMs() : TRANSITION_MS,
  );
  const geometry = computed(() =>
    frame.value.chanceAt && own.value.background.kind === "regions"
      ? { ...own.value, background: frame.value.background }
      : own.value,
  );
  const layout = computed(() => frameMessage.value.layout);
  const possibleDims = computed(() => layout.value.modes.find(({ mode }) => mode === layout.value.mode)?.dims ?? [2]);
  const predicts = computed(() => layout.value.predicts);
  // Whatever order the updates come in, the plane of four classes is never drawn flat.
  const dims = computed(() => {
    if (frame.value.columns.length < 3) return 2;
    return possibleDims.value.length === 1 ? possibleDims.value[0] : settings.dims.value;
  });
  const pendingLayouts = signal(0);
  const redraws = computed(() => rows.redraws && kernel.live && timeline.shown.value === timeline.epochs.value.at(-1));

  const label = computed(() => byLabel(rows));
  const predicted = computed(() => (predicts.value ? predictedClasses(rows, frame.value) : null));
  /** Without predictions, what would have their colour has the row's own. */
  const prediction = computed(() =>
    predicts.value ? byPrediction(rows, frame.value, predicted.value, label.value) : (label.value ?? uniform(rows)),
  );
  const judged = computed(() => withoutDropped(predicted.value, edits.dropped.value, classCount()));
  const wrong = computed(() => misclassified(rows, judged.value));
  const classes = computed(() => label.value ?? prediction.value);
  const sent = computed(() => fromKernel(added.colours(colours.value.current)));
  /** Null while the kernel has yet to send what was chosen. */
  const chosen = computed(() => {
    const key = settings.color_by.value;
    if (key === "label") return classes.value;
    if (key === "prediction") return prediction.value;
    if (key === "error") return byError(rows, frame.value, wrong.value);
    if (key === "confidence") return byConfidence(rows, frame.value);
    return key === colours.value.current.key ? sent.value : null;
  });

  // What was fetched is of no use once the rows are shown as pictures.
  const shownRows = computed(() => {
    rows.previewKind;
    return { previews: new PreviewCache(rows, kernel, added.of), whole: new WholeRows(kernel) };
  });

  const select = (picked: Uint32Array, how: Combine = "replace") => {
    const [was, now] = [selection.value, combine(selection.value, picked, how, rows.count)];
    history.take({ name: "selection", redo: () => selection.set(now), undo: () => selection.set(was) });
  };

  return {
    rows,
    output,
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
    disconnected: host.disconnected,
    /** A row's number in the user's data. */
    position: (row: number) => rows.positions?.[row] ?? row,
    get classCount() {
      return classCount();
    },
    timeline,
    geometry,
    moving,
    dims,
    chosenDims: settings.dims,
    camera: settings.camera,
    layout,
    possibleDims,
    predicts,
    occurring: computed(() => occurringClasses(rows, frame.value, predicted.value, layout.value.teaches)),
    /** The rows that a legend counts: those kept and, of a pair, drawn. Undefined when that is all of them. */
    counted: computed(() => {
      if (layout.value.mode !== "pair") return edits.kept.value;
      const [[across], dropped] = [frame.value.columns, edits.dropped.value];
      return toPositions(Uint8Array.from(across, (x, row) => +!(Number.isNaN(x) || dropped?.[row])));
    }),
    pendingLayouts,
    /** Ask the kernel for a change to any part of the layout, or for an epoch's own layout. */
    async setLayout(change: object) {
      pendingLayouts.value++;
      kernel.failure.value = await kernel.ask("lay_out", change).then(
        () => null,
        (error: Error) => error.message,
      );
      pendingLayouts.value--;
    },
    unmatched: computed(() => unmatched(frame.value)),
    fade: settings.fade,
    zoomMesh: createZoomMesh(kernel, frame, redraws, settings.limits),
    predicted,
    judged,
    /** The rows that the figures which judge the model are of. */
    judges: computed(() =>
      judgesOf(rows, given.value, predicted.value ?? predictedValues(frame.value), edits.dropped.value),
    ),
    scores: computed(() =>
      predicts.value && (edits.touched.value || frame.value.chanceAt || rows.firstAdded)
        ? scoresOf(rows, given.value, predicted.value ?? predictedValues(frame.value), edits.dropped.value)
        : frame.value.scores,
    ),
    threshold: settings.threshold,
    ghosts: createGhosts(host, frame, () => [selection.value, settings.threshold.value]),
    edits,
    showsDropped,
    history,
    review: createReview(edits, output),
    get wholeRows() {
      return shownRows.value.whole;
    },
    parts: computed(() =>
      layout.value.mode === "diff" ? partsOf(frame.value, !classCount(), !!label.value, edits.dropped.value) : null,
    ),
    changes: computed(() => changes.value.changes),
    journal,
    prediction,
    classes,
    colouring: computed(() => chosen.value ?? classes.value),
    awaitingColours: computed(() => !chosen.value && !host.disconnected.value),
    colourBy: settings.color_by,
    colourChoices: computed(() => colours.value.choices),
    thumbnails: settings.thumbnails,
    topics: createTopics(kernel, rows, layout, settings.topics, () => timeline.epochs.value.at(-1)?.number),
    groups: computed(() => added.groups(groups.value)),
    kernel,
    get previews() {
      return shownRows.value.previews;
    },
    wrong,
    limits: computed<Limits>(
      () => settings.limits.value ?? (dims.value === 3 ? WINDOW : [geometry.value.bounds[0], geometry.value.bounds[1]]),
    ),
    visible: computed(() =>
      visibleRows(rows, classes.value, settings.hidden.value, showsDropped.value ? null : edits.dropped.value),
    ),
    added: computed(() => (rows.firstAdded === null ? null : new Uint8Array(rows.count).fill(1, rows.firstAdded))),
    fewLabelled: computed(() => fewLabelled(rows)),
    selected: computed(() => (selection.value.length ? toMask(selection.value, rows.count) : null)),
    /** The class of most of the selected rows, if there is one. */
    selectedClass: computed(() => {
      const code = countCodes(classes.value, selection.value).findIndex((count) => 2 * count > selection.value.length);
      return code < 0 ? null : code;
    }),
    select,
    /** Have the kernel make a class. Resolves to its code, once the page knows of it. */
    async newClass(name: string): Promise<number> {
      const code = await kernel.ask("new_class", { name });
      await new Promise<void>((resolve) =>
        effect(function () {
          if (classCount() <= code) return;
          this.dispose();
          resolve();
        }),
      );
      return code;
    },
    /** Have the kernel select rows, which it does in this gesture's turn. Resolves to how many it found. */
    async selectBy(question: "find" | "rows_like", value: object, among?: Uint32Array): Promise<number> {
      const was = selection.value;
      const found = await kernel.ask(question, value, among);
      const now = found.selection && decodeRows(found.selection);
      if (now) history.add({ name: "selection", redo: () => selection.set(now), undo: () => selection.set(was) });
      return found.count;
    },
  };
}
