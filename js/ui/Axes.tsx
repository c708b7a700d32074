import { distinctNames, laneTicks, levelTicks, linearTicks, probabilityTicks, type Tick } from "../geometry/ticks";
import type { ViewProps } from "./view";

export function Axes({ view }: ViewProps) {
  const scene = view.drawn.value?.scene;
  if (!scene || scene.box3d || view.store.layout.value.isMap) return null;
  const { limits, width, height, background } = scene;
  const { titles, odds, levels } = view.store.frame.value;
  const lanes = view.laneNames.value && laneTicks(limits[1], height, distinctNames(view.laneNames.value));
  const [across, up] = levels ?? [];
  return (
    <>
      <Axis
        side="bottom"
        title={titles[0]}
        ticks={across ? levelTicks(limits[0], width, across, false) : linearTicks(limits[0], width, false)}
      />
      <Axis
        side="left"
        title={lanes?.length === 0 ? `${titles[1]}   ·   zoom in for the names` : titles[1]}
        ticks={lanes ?? (up ? levelTicks(limits[1], height, up, true) : linearTicks(limits[1], height, true))}
        named={!!(lanes ?? up)}
      />
      {odds && background.kind !== "blank" && (
        <Axis side="top" title={odds} ticks={probabilityTicks(limits[0], width)} />
      )}
    </>
  );
}

interface AxisProps {
  side: "top" | "bottom" | "left";
  title: string;
  ticks: Tick[];
  /** The ticks are names, which may have to be cut short. */
  named?: boolean;
}

function Axis({ side, title, ticks, named }: AxisProps) {
  return (
    <div class={`featviz-axis featviz-${side}`}>
      {ticks.map(({ at, text }) => (
        <span
          key={at}
          class="featviz-tick"
          aria-hidden="true"
          style={{ [side === "left" ? "bottom" : "left"]: `${at * 100}%` }}
        >
          {named ? (
            <span class="featviz-lane" dir="auto">
              {text}
            </span>
          ) : (
            text
          )}
        </span>
      ))}
      <span class="featviz-title">{title}</span>
    </div>
  );
}
