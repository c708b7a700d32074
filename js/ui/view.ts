/** The state of one view of a model: its size, its theme and what the pointer is doing. */

import { batch, computed, effect, type Signal, signal } from "@preact/signals";
import { orthographic } from "../geometry/camera";
import { flatTransform, type Point } from "../geometry/placement";
import type { Drawn } from "../render/painter";
import type { Theme } from "../render/palette";
import type { Scene } from "../render/scene";
import type { Queue } from "../state/review";
import type { Combine } from "../state/selection";
import type { Traits } from "../state/stillHost";
import type { Store } from "../state/store";
import { rowsOfTopic } from "../state/topics";

export type Tool = "lasso" | "box" | "pan" | "orbit";
/** What the rows in the tab Similar are like. */
export type Example = { text: string } | { rows: Uint32Array };
export type View = ReturnType<typeof createView>;

export interface ViewProps {
  view: View;
}

export interface TabProps extends ViewProps {
  open: boolean;
}

const MOST_PLAIN_LANES = 24;

/** What the views under one toolbar have in common. A view that is shown alone has them to itself. */
export interface Shared {
  stores: Store[];
  /** The one that the panel and the toolbar's layouts are about. */
  active: Signal<number>;
  tool: Signal<Tool>;
  theme: Signal<Theme>;
}

export function createView(store: Store, shared: Shared) {
  const { theme, tool: chosenTool } = shared;
  const size = signal({ width: 0, height: 0, pixelRatio: 1 });
  const laneNames = computed(() => {
    const { labels } = store.rows;
    const own = store.frame.value;
    // An epoch that diverged keeps the axes of the one before.
    const { background } =
      own.background.kind === "blank"
        ? (store.timeline.past.value.findLast((frame) => frame.background.kind !== "blank") ?? own)
        : own;
    return background.kind === "lanes" && labels.kind === "classes"
      ? background.classes.map((code) => labels.names[code])
      : null;
  });
  const [showsTrails, fadesOld] = [signal(true), signal(true)];
  const scene = computed((): Scene | null => {
    const { width, height } = size.value;
    if (!width || !height) return null;
    const { columns, background, bounds } = store.geometry.value;
    const projection =
      store.dims.value === 3 ? orthographic(store.camera.value, bounds, store.limits.value, width, height) : null;
    const [rows, past] = [
      store.selection.value,
      store.selection.value.length && !store.rows.boundary ? store.timeline.past.value : [],
    ];
    return {
      ...size.value,
      ...(projection ?? flatTransform(store.limits.value, width, height)),
      box3d: projection && {
        depth: projection.depth,
        bounds,
        titles: store.frame.value.titles,
        laneNames: laneNames.value,
      },
      columns: [columns[0], columns[1], columns[projection ? 2 : 1] ?? columns[1]],
      hollow: store.unmatched.value,
      zoomMesh: store.zoomMesh.mesh.value,
      fade: store.fade.value,
      trails: past.length && showsTrails.value ? { rows, past } : null,
      visible: store.visible.value,
      theme: theme.value,
      limits: store.limits.value,
      // Points are on their way for nearly all of a playback, and the cells would flash between.
      background: background.kind === "cells" && store.timeline.playing.value ? { kind: "blank" } : background,
      names: store.frame.value.names,
      fill: store.colouring.value,
      prediction: store.prediction.value,
      wrong: store.wrong.value,
      diff: store.parts.value && { diagonal: !store.classCount, judged: !!store.label },
      selected: store.selected.value,
      prominent:
        (fadesOld.value && store.added.value) ||
        (store.colouring.value === store.label ? store.fewLabelled.value : null),
    };
  });
  const chosenTab = signal<string | null>(null);
  const tab = computed(() => chosenTab.value ?? (store.selection.value.length ? "Rows" : "Overview"));
  const scope = signal(store.selection.value);
  let picked: Uint32Array | null = null;
  const stopFollowing = effect(() => {
    if (store.selection.value === picked) return;
    scope.value = store.selection.value;
    if (["Overview", "Rows"].includes(chosenTab.peek() ?? "")) chosenTab.value = null;
  });
  const example = signal<Example | null>(null);
  const topic = signal<{ name: string; rows: Uint32Array } | null>(null);
  const openedReview = signal<string | null>(null);
  return {
    store,
    shared,
    isActive: computed(() => shared.stores[shared.active.value] === store),
    close: stopFollowing,
    chosenTab,
    tab,
    /** The selection, as it was before any pick from a list. */
    scope,
    /** Select rows from a list in the panel, which stays as it is. */
    pick(rows: Uint32Array, how: Combine) {
      batch(() => {
        chosenTab.value = tab.value;
        store.select(rows, how);
        picked = store.selection.value;
      });
    },
    example,
    showsTrails,
    /** Whether the first rows are faded, once others have been added. */
    fadesOld,
    /** The probe that is shown in place of the plot. */
    probe: signal<{ layer: string; traits: Traits } | null>(null),
    findSimilar(to: Example) {
      batch(() => {
        example.value = to;
        chosenTab.value = "Similar";
      });
    },
    /** The name of the topic that is selected, if one is. */
    topicName: computed(() => (topic.value?.rows === store.selection.value ? topic.value.name : null)),
    selectTopic(name: number, how: Combine) {
      const topics = store.topics.found.value;
      if (!topics) return;
      batch(() => {
        store.select(rowsOfTopic(topics, name), how);
        if (how === "replace") topic.value = { name: topics.names[name], rows: store.selection.value };
        chosenTab.value = null;
      });
    },
    /** The id of the review that was last begun in this display. */
    openedReview,
    review(queue: Queue, start = 0) {
      batch(() => {
        openedReview.value = store.review.open(queue, start);
      });
    },
    /** Whether a row in full shows what the model used. */
    attributing: signal(false),
    /** Whether the selected row's cells can be changed. */
    trying: signal(false),
    size,
    theme,
    /** What should be on screen. */
    scene,
    /** What is on screen, and so what gestures pick from. */
    drawn: signal<Drawn | null>(null),
    chosenTool,
    tool: computed(() => (chosenTool.value === "orbit" && store.dims.value === 2 ? "lasso" : chosenTool.value)),
    laneNames,
    foundLane: signal<number | null>(null),
    /** Whether there are so many lanes that the wheel moves through them. */
    scrollsLanes: computed(() => store.dims.value === 2 && (laneNames.value?.length ?? 0) > MOST_PLAIN_LANES),
    /** The lasso or box being drawn. */
    outline: signal<Point[] | null>(null),
    hovered: signal<number | null>(null),
  };
}
