import { apply, type Point, place } from "../geometry/placement";
import { css, paletteOf } from "../render/palette";
import type { ViewProps } from "./view";

const RADIUS = 8;

/** An arrow from a row to each changed copy of it, and a cross on the row that a slice passes through. */
export function Ghosts({ view }: ViewProps) {
  const { store } = view;
  const scene = view.drawn.value?.scene;
  const [shown, { through }] = [store.ghosts.shown.value, store.layout.value];
  if (!scene || (!shown && through === null)) return null;
  const inks = store.classCount ? paletteOf(scene.prediction, scene.theme) : null;
  const sliced = through === null ? null : place(scene, through);
  return (
    <svg class="featviz-overlay featviz-ghosts" aria-hidden="true">
      {sliced && !Number.isNaN(sliced[0]) && (
        <path class="featviz-sliced" d={`M${sliced}m-13 0h8m10 0h8m-13 -13v8m0 10v8`} />
      )}
      {shown?.ghosts.map(({ coords: [x, y, z], prediction, isOnBackground }, k) => {
        if (x === null || y === null) return null;
        const at = [scene.across, scene.down].map((axis) => apply(axis, x, y, z ?? 0)) as Point;
        // The arrow of one that lies beyond the plot stops at the edge, and says so.
        const from = place(scene, shown.row);
        const reach = Math.min(shareWithin(from[0], at[0], scene.width), shareWithin(from[1], at[1], scene.height));
        const end: Point = [from[0] + reach * (at[0] - from[0]), from[1] + reach * (at[1] - from[1])];
        const line = arrow(from, end);
        const ink = inks && isOnBackground ? css(inks[prediction]) : "var(--paper)";
        return (
          <g key={k}>
            <path class="featviz-halo" d={line} />
            <path d={line} />
            {reach > 0 && reach < 1 && (
              <text x={inset(end[0], scene.width, 55)} y={inset(end[1] - RADIUS - 4, scene.height, 14)}>
                {shown.ghosts.length > 1 && `${k + 1}: `}off the plot
              </text>
            )}
            {reach === 1 && (
              <g class="featviz-ghost" transform={`translate(${at})`}>
                <path d={`M0 ${-RADIUS}L${RADIUS} 0 0 ${RADIUS} ${-RADIUS} 0Z`} style={{ fill: ink }} />
                {shown.ghosts.length > 1 && <text y={-RADIUS - 4}>{k + 1}</text>}
              </g>
            )}
          </g>
        );
      })}
    </svg>
  );
}

const inset = (at: number, length: number, room: number) => Math.max(room, Math.min(length - room, at));

/** How much of the way from `start` to `end` is gone before leaving an axis of that length. */
function shareWithin(start: number, end: number, length: number): number {
  const edge = Math.max(0, Math.min(length, end));
  return edge === end ? 1 : Math.max(0, (edge - start) / (end - start)) || 0;
}

/** It stops short of both ends, which have marks of their own. */
function arrow([x0, y0]: Point, [x1, y1]: Point): string {
  const length = Math.hypot(x1 - x0, y1 - y0);
  if (!(length > 2.5 * RADIUS)) return "";
  const [dx, dy] = [(x1 - x0) / length, (y1 - y0) / length];
  const tip = [x1 - RADIUS * dx, y1 - RADIUS * dy];
  const barb = (side: number) => [tip[0] - 7 * dx + side * dy, tip[1] - 7 * dy - side * dx];
  return `M${x0 + RADIUS * dx} ${y0 + RADIUS * dy}L${tip}M${barb(3.5)}L${tip}L${barb(-3.5)}`;
}
