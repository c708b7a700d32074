import { linearTicks, probabilityTicks, type Tick } from "../geometry/ticks";
import type { ViewProps } from "./view";

export function Axes({ view }: ViewProps) {
  const scene = view.drawn.value?.scene;
  if (!scene) return null;
  const { limits, width, height, background } = scene;
  const { titles } = view.store.frame.value;
  const { labels } = view.store.rows;
  return (
    <>
      <Axis side="bottom" title={titles[0]} ticks={linearTicks(limits[0], width, 80)} />
      <Axis side="left" title={titles[1]} ticks={linearTicks(limits[1], height, 64)} />
      {background.kind === "regions" && background.softmax && labels.kind === "classes" && (
        <Axis
          side="top"
          title={`probability of ${labels.names[background.classes[1]]}`}
          ticks={probabilityTicks(limits[0], width)}
        />
      )}
    </>
  );
}

function Axis({ side, title, ticks }: { side: "top" | "bottom" | "left"; title: string; ticks: Tick[] }) {
  return (
    <div class={`featviz-axis featviz-${side}`}>
      {ticks.map(({ at, text }) => (
        <span
          key={at}
          class="featviz-tick"
          aria-hidden="true"
          style={{ [side === "left" ? "bottom" : "left"]: `${at * 100}%` }}
        >
          {text}
        </span>
      ))}
      <span class="featviz-title">{title}</span>
    </div>
  );
}
