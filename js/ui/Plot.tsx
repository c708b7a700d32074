import { effect } from "@preact/signals";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { LANE_PIXELS, linearTicks } from "../geometry/ticks";
import { type Canvases, Painter } from "../render/painter";
import { Axes } from "./Axes";
import { Ghosts } from "./Ghosts";
import { attachGestures } from "./gestures";
import { Heaps } from "./Heaps";
import { Names } from "./Names";
import { Overlay } from "./Overlay";
import { Pending } from "./Status";
import { Threshold } from "./Threshold";
import { Thumbnails } from "./Thumbnails";
import { Tooltip } from "./Tooltip";
import { Topics } from "./Topics";
import type { View, ViewProps } from "./view";

/** The plot grows until each of up to this many lanes has room for its name. */
const MOST_NAMED_LANES = 100;

/** The plot area, which spans exactly the limits, and the axes around it. Its `peers` get the same margins. */
export function Plot({ view, peers = [view] }: ViewProps & { peers?: View[] }) {
  const area = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => run(area.current as HTMLDivElement, view), [view]);
  const longestName = Math.max(
    0,
    ...peers
      .flatMap(({ laneNames, store }) => laneNames.value ?? store.frame.value.levels?.[1] ?? [])
      .map(({ length }) => length),
  );
  const frames = peers.map(({ store }) => store.frame.value);
  // Once for each axis: a margin that followed the zoom or the epoch would move the plot under the pointer.
  const digits = useMemo(
    () =>
      Math.max(0, ...frames.flatMap(({ bounds }) => linearTicks(bounds[1], 440, true).map(({ text }) => text.length))),
    peers.map(({ store }) => store.layout.value.name + (store.rows.boundary && store.frame.value.titles[1])),
  );
  const forNames = longestName > 16 && peers.length === 1 ? 200 : 128;
  const left = longestName > 5 ? forNames : Math.max(56, 24 + 7 * digits);
  const lanes = view.scrollsLanes.value && peers.length === 1 ? (view.laneNames.value?.length ?? 0) : 0;
  const minHeight = `${lanes <= MOST_NAMED_LANES ? lanes * LANE_PIXELS : 0}px`;
  return (
    <div
      class="featviz-figure"
      data-dims={view.store.dims.value}
      data-map={view.store.layout.value.isMap}
      style={{ "--left": `${left}px` }}
    >
      <div class="featviz-stage" style={{ minHeight }}>
        <div
          ref={area}
          class="featviz-plot"
          data-tool={view.tool}
          role="application"
          // biome-ignore lint/a11y/noNoninteractiveTabindex: the plot takes keys
          tabIndex={0}
          aria-label="Plot. Drag to select. Arrow keys pan, plus and minus zoom, 0 resets, Enter selects the points in view, Escape clears."
        >
          <canvas />
          <canvas />
          <canvas />
          <Heaps view={view} />
          <Names view={view} />
          <Topics view={view} />
          <Overlay view={view} />
          <Ghosts view={view} />
          <Thumbnails view={view} />
        </div>
        <Axes view={view} margin={left} />
        <Threshold view={view} />
        <Pending view={view} />
        <Tooltip view={view} />
      </div>
    </div>
  );
}

/** Keeps the canvases up to date, until the function that it returns is called. */
function run(plot: HTMLElement, view: View): () => void {
  const [background, density, discs] = plot.querySelectorAll("canvas");
  const canvases: Canvases = { background, density, discs };
  const painter = new Painter(canvases, (drawn) => {
    view.drawn.value = drawn;
  });

  const resized = new ResizeObserver(([{ contentRect }]) => {
    const { width, height } = contentRect;
    view.size.value = { width, height, pixelRatio: Math.min(2, devicePixelRatio) };
  });
  const intersected = new IntersectionObserver((entries) => {
    painter.inViewport = entries[entries.length - 1].isIntersecting;
  });
  resized.observe(plot);
  intersected.observe(plot);

  const stopDrawing = effect(() => {
    const scene = view.scene.value;
    // The picture holds still under a lasso, so that what was circled is what is selected.
    if (view.outline.value || !scene) painter.stop();
    else if (scene !== view.drawn.peek()?.scene || !view.drawn.peek()?.complete) painter.show(scene);
  });
  const stopReporting = effect(() => {
    const drawn = view.drawn.value;
    const { moving, timeline, pendingLayouts, zoomMesh } = view.store;
    const coming = moving.value || zoomMesh.waiting.value || timeline.waiting.value || pendingLayouts.value > 0;
    plot.setAttribute("aria-busy", String(coming || !drawn?.complete || drawn.scene !== view.scene.value));
  });
  const listeners = new AbortController();
  attachGestures(plot, view, listeners.signal);

  return () => {
    listeners.abort();
    stopDrawing();
    stopReporting();
    painter.stop();
    resized.disconnect();
    intersected.disconnect();
  };
}
