import { useComputed } from "@preact/signals";
import { place } from "../geometry/placement";
import { formatCount } from "../geometry/ticks";
import type { ViewProps } from "./view";

const LEAST_ROWS = 5;
const MOST_PLACES = 400;

/** Models that vote put many rows in one place. In a diff, each such heap has a circle of its size and its count. */
export function Heaps({ view }: ViewProps) {
  const { store } = view;
  const heaps = useComputed(() => {
    if (!store.parts.value) return [];
    const [[xs, ys], visible, found] = [
      store.frame.value.columns,
      store.visible.value,
      new Map<string, [row: number, count: number]>(),
    ];
    for (let row = 0; row < xs.length; row++) {
      if (visible?.[row] === 0 || Number.isNaN(xs[row])) continue;
      const key = `${xs[row].toPrecision(5)} ${ys[row].toPrecision(5)}`;
      found.set(key, [row, 1 + (found.get(key)?.[1] ?? 0)]);
      if (found.size > MOST_PLACES) return [];
    }
    return [...found.values()].filter(([, count]) => count >= LEAST_ROWS);
  }).value;
  const scene = heaps.length > 0 && view.drawn.value?.scene;
  if (!scene) return null;
  const most = Math.max(...heaps.map(([, count]) => count));
  return (
    <svg class="featviz-names featviz-heaps" aria-hidden="true">
      {heaps.map(([row, count]) => {
        const [[x, y], radius] = [place(scene, row), 6 + 14 * Math.sqrt(count / most)];
        const side = x > scene.width / 2 ? -1 : 1;
        return [
          <circle key="size" cx={x} cy={y} r={radius} />,
          // Beside it, since a voting model's rows are often closer in height than a line of text.
          <text key="count" x={x + side * (radius + 3)} y={y} style={{ textAnchor: side > 0 ? "start" : "end" }}>
            {formatCount(count)}
          </text>,
        ];
      })}
    </svg>
  );
}
