import { useMemo } from "preact/hooks";
import { apply } from "../geometry/placement";
import {
  areIntegers,
  distinctNames,
  laneTicks,
  levelTicks,
  linearTicks,
  probabilityTicks,
  shortTicks,
  type Tick,
} from "../geometry/ticks";
import { gripShare } from "./Threshold";
import type { ViewProps } from "./view";

const LETTER_PIXELS = 6.4;

export function Axes({ view, margin }: ViewProps & { margin: number }) {
  const { titles, odds, levels, columns } = view.store.frame.value;
  // Only a decision boundary, which has `levels`, draws the caller's own columns.
  const integers = useMemo(() => columns.map((column) => !!levels && areIntegers(column)), [columns, levels]);
  const scene = view.drawn.value?.scene;
  if (!scene || scene.box3d || view.store.layout.value.isMap) return null;
  const { limits, width, height, background } = scene;
  const letters = Math.max(16, Math.floor((margin - 24) / LETTER_PIXELS));
  const lanes = view.laneNames.value && laneTicks(limits[1], height, distinctNames(view.laneNames.value, letters));
  const [across, up] = levels ?? [];
  const grip = gripShare(view.store);
  const isCovered = ({ at, text }: Tick) => grip !== null && Math.abs(at - grip) * width < 26 + 3.5 * text.length;
  const found = view.foundLane.value;
  const levelsUp = lanes ?? (up && levelTicks(limits[1], height, up, true));
  // The margin was made for the whole axis, and a deep zoom has more digits than it holds.
  const [ticks, base] = levelsUp
    ? [levelsUp, ""]
    : shortTicks(limits[1], height, Math.floor((margin - 21) / 7), integers[1]);
  return (
    <>
      <Axis
        side="bottom"
        title={titles[0]}
        ticks={across ? levelTicks(limits[0], width, across, false) : linearTicks(limits[0], width, false, integers[0])}
      />
      <Axis
        side="left"
        title={lanes?.length === 0 ? `${titles[1]}   ·   zoom in for the names` : titles[1] + base}
        ticks={ticks}
        named={!!levelsUp}
      />
      {lanes && found !== null && Math.abs(apply(scene.down, 0, -found) / height - 0.5) < 0.5 && (
        <i
          key={found}
          ref={reveal}
          class="featviz-found"
          style={{ top: `${apply(scene.down, 0, -found)}px`, height: `${-scene.down[1]}px` }}
        />
      )}
      {odds && background.kind !== "blank" && (
        <Axis side="top" title={odds} ticks={probabilityTicks(limits[0], width)} isCovered={isCovered} />
      )}
    </>
  );
}

/** A plot of many lanes can be taller than the window. */
function reveal(element: Element | null): void {
  element?.scrollIntoView({ block: "nearest" });
}

interface AxisProps {
  side: "top" | "bottom" | "left";
  title: string;
  ticks: Tick[];
  /** The ticks are names, which may have to be cut short. */
  named?: boolean;
  isCovered?: (tick: Tick) => boolean;
}

function Axis({ side, title, ticks, named, isCovered }: AxisProps) {
  return (
    <div class={`featviz-axis featviz-${side}`}>
      {ticks.map(({ at, text }) => (
        <span
          key={at}
          class="featviz-tick"
          aria-hidden="true"
          style={{ [side === "left" ? "bottom" : "left"]: `${at * 100}%`, opacity: isCovered?.({ at, text }) ? 0 : 1 }}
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
      <span class="featviz-title" title={title}>
        {title}
      </span>
    </div>
  );
}
