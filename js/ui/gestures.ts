/** Mouse, touch, pen and keys over the plot area. */

import { DEFAULT_CAMERA, orbit } from "../geometry/camera";
import { box, nearestRow, rowsInside } from "../geometry/pick";
import { type Point, panZoom } from "../geometry/placement";
import type { Combine } from "../state/selection";
import type { Store } from "../state/store";
import { isForHost, isTyping } from "./keyboard";
import type { Tool, View } from "./view";

interface Drag {
  tool: Tool;
  how: Combine;
  path: Point[];
  /** The topic, or the part of a diff, whose name it began on. */
  named?: DOMStringMap;
}

const CLICK_PIXELS = 3;
/** With more lanes than this in view, the wheel first zooms in on them. */
const SCROLLED_LANES = 24;
const KEY_MOVES: Record<string, [Point, number]> = {
  ArrowLeft: [[0.1, 0], 1],
  ArrowRight: [[-0.1, 0], 1],
  ArrowUp: [[0, 0.1], 1],
  ArrowDown: [[0, -0.1], 1],
  "+": [[0, 0], 1.3],
  "=": [[0, 0], 1.3],
  "-": [[0, 0], 1 / 1.3],
};

export function combineFor(event: MouseEvent | KeyboardEvent): Combine {
  return event.altKey ? "subtract" : event.shiftKey ? "add" : "replace";
}

export function resetView({ shared }: View): void {
  for (const store of shared.stores) {
    store.zoom.set(null);
    if (store.dims.value === 3) store.camera.set(DEFAULT_CAMERA);
  }
}

export function canResetView({ shared }: View): boolean {
  const isTurned = ({ dims, camera }: Store) => dims.value === 3 && camera.value.join() !== DEFAULT_CAMERA.join();
  return shared.stores.some((store) => store.zoom.value !== null || isTurned(store));
}

/** Listens until `signal` aborts. */
export function attachGestures(plot: HTMLElement, view: View, signal: AbortSignal): void {
  const { store, outline, hovered } = view;
  const pointers = new Map<number, Point>();
  let drag: Drag | null = null;

  const on = <K extends keyof HTMLElementEventMap>(type: K, listener: (event: HTMLElementEventMap[K]) => void) =>
    plot.addEventListener(type, listener, { signal, passive: false });

  // By share of the element's box, which also holds when the host scales the page.
  const pointOf = (event: MouseEvent): Point => {
    const bounds = plot.getBoundingClientRect();
    const { width, height } = view.size.value;
    return [
      ((event.clientX - bounds.left) / bounds.width) * width,
      ((event.clientY - bounds.top) / bounds.height) * height,
    ];
  };
  const share = ([x, y]: Point): Point => [x / view.size.value.width, y / view.size.value.height];
  const move = (from: Point, to: Point, scale = 1) => {
    hovered.value = null;
    store.zoom.drag(panZoom(store.limits.value, share([to[0] - from[0], to[1] - from[1]]), scale, share(to)));
  };
  const rowNear = (event: PointerEvent) => {
    const scene = view.drawn.value?.scene;
    return scene ? nearestRow(scene, pointOf(event), event.pointerType === "touch" ? 18 : 9) : null;
  };
  const cancel = () => {
    drag = null;
    outline.value = null;
  };

  on("pointerdown", (event) => {
    if (event.button === 2) return;
    // This also holds back the mousedown on which a notebook would extend its selection of cells.
    event.preventDefault();
    event.stopPropagation();
    plot.focus({ preventScroll: true });
    plot.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointOf(event));
    cancel();
    if (pointers.size > 1) return;
    const moves = event.ctrlKey || event.metaKey ? (store.dims.value === 3 ? "orbit" : "pan") : view.tool.value;
    const tool = event.button === 1 ? "pan" : moves;
    drag = { tool, how: combineFor(event), path: [pointOf(event)], named: nameUnder(event) };
  });

  on("pointermove", (event) => {
    const from = pointers.get(event.pointerId);
    const to = pointOf(event);
    if (!from) {
      if (!pointers.size) hovered.value = nameUnder(event) ? null : rowNear(event);
      return;
    }
    pointers.set(event.pointerId, to);
    if (pointers.size === 2) {
      const [other] = [...pointers].filter(([id]) => id !== event.pointerId).map(([, point]) => point);
      const middle = ([x, y]: Point): Point => [(x + other[0]) / 2, (y + other[1]) / 2];
      move(middle(from), middle(to), Math.max(1, distance(to, other)) / Math.max(1, distance(from, other)));
    } else if (drag) {
      // The browser merges the moves within a frame; a fast stroke needs them all to keep its shape.
      const merged = event.getCoalescedEvents?.() ?? [];
      drag.path.push(...(merged.length ? merged.map(pointOf) : [to]));
      hovered.value = null;
      if (drag.tool === "pan") move(from, to);
      else if (drag.tool === "orbit")
        store.camera.drag(orbit(store.camera.value, (to[0] - from[0]) * 0.4, (to[1] - from[1]) * 0.4));
      else outline.value = drag.tool === "box" ? box(drag.path[0], to) : [...drag.path];
    }
  });

  on("pointerup", (event) => {
    pointers.delete(event.pointerId);
    const scene = view.drawn.value?.scene;
    if (drag && scene) {
      const { path, how } = drag;
      const isClick = path.every((point) => distance(point, path[0]) <= CLICK_PIXELS);
      const inside = outline.value && rowsInside(scene, outline.value);
      const { topic, part: partName } = (isClick && drag.named) || {};
      const part = store.parts.value?.find(({ name }) => name === partName);
      if (topic) view.selectTopic(Number(topic), how);
      else if (part) store.select(part.rows, how);
      else if (inside && (inside.length || !isClick)) store.select(inside, how);
      else if (isClick) {
        // A click on nothing keeps the selection: it is also how one turns on the wheel.
        hovered.value = rowNear(event);
        if (hovered.value !== null) store.select(Uint32Array.of(hovered.value), how);
        if (hovered.value !== null && how === "replace") view.chosenTab.value = null;
      }
    }
    store.zoom.flush();
    store.camera.flush();
    cancel();
  });

  on("pointercancel", (event) => {
    pointers.delete(event.pointerId);
    cancel();
  });

  on("pointerleave", (event) => {
    if (event.pointerType !== "touch") hovered.value = null;
  });

  on("wheel", (event) => {
    if (!plot.matches(":focus") && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    if (drag) return;
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    // A pinch on a touchpad arrives as a wheel with Ctrl, in much smaller steps.
    const speed = event.ctrlKey && Math.abs(pixels) < 40 ? 0.01 : 0.002;
    const scale = Math.exp(-Math.max(-500, Math.min(500, pixels)) * speed);
    if (!view.scrollsLanes.value) return move(pointOf(event), pointOf(event), scale);
    const [across, lanes] = store.limits.value;
    const [, all] = store.frame.value.bounds;
    const zooms = event.ctrlKey || event.metaKey || lanes[1] - lanes[0] > SCROLLED_LANES;
    const by: Point = zooms ? [0, 0] : share([0, -pixels]);
    const [low, high] = panZoom([across, lanes], by, zooms ? scale : 1, share(pointOf(event)))[1];
    const span = Math.min(high - low, all[1] - all[0]);
    const start = Math.max(all[0], Math.min(all[1] - span, low));
    store.zoom.drag([across, [start, start + span]]);
  });

  // On a Mac, Ctrl with the first button is also a right click.
  on("contextmenu", (event) => {
    if (!drag) return;
    event.preventDefault();
    event.stopPropagation();
  });

  const onKey = (event: KeyboardEvent) => {
    if (!view.isActive.value) return;
    if (isForHost(event) || isTyping(event) || (event.target as Element).closest(".featviz-review")) return;
    const takes = event.key === "Enter" || event.key === " ";
    // Any other control has its own use for these.
    if (event.target !== plot && (takes || event.key.startsWith("Arrow"))) return;
    if (event.key === "Escape" && drag) cancel();
    else if (takes && view.drawn.value) {
      const { scene } = view.drawn.value;
      store.select(rowsInside(scene, box([-1, -1], [scene.width + 1, scene.height + 1])), combineFor(event));
    } else if (event.key === "0") resetView(view);
    else if (event.key === "," || event.key === ".")
      store.timeline.go(store.timeline.index.value + (event.key === "." ? 1 : -1));
    else if (event.key.startsWith("Arrow") && store.dims.value === 3 && !drag) {
      const [[right, down]] = KEY_MOVES[event.key];
      store.camera.set(orbit(store.camera.value, -100 * right, -100 * down));
    } else if (event.key in KEY_MOVES && !drag) store.zoom.set(panZoom(store.limits.value, ...KEY_MOVES[event.key]));
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
  plot.closest<HTMLElement>(".featviz")?.addEventListener("keydown", onKey, { signal, capture: true });
}

function nameUnder({ target }: Event): DOMStringMap | undefined {
  return (target as Element).closest<HTMLElement>("[data-topic], [data-part]")?.dataset;
}

function distance(a: Point, b: Point): number {
  return Math.hypot(a[0] - b[0], a[1] - b[1]);
}
