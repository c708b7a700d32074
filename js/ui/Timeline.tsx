import { formatNumber } from "../geometry/ticks";
import type { Epoch } from "../protocol";
import { IconButton } from "./IconButton";
import type { ViewProps } from "./view";

const MOST_METRICS = 4;

export function Timeline({ view: { store } }: ViewProps) {
  const { timeline } = store;
  const [all, available, shown, unit] = [
    timeline.epochs.value,
    timeline.available.value,
    timeline.shown.value,
    timeline.unit.value,
  ];
  if (all.length < 2) return null;
  const playing = timeline.playing.value;
  const title = `${unit} ${shown.number} of ${all[all.length - 1].number}`;
  const absent = all.filter(({ serial }) => serial === null);
  const metrics = [...shown.metrics].sort(([a], [b]) => Number(b.endsWith("loss")) - Number(a.endsWith("loss")));
  return (
    <section class="featviz-timeline" aria-label="Timeline">
      <IconButton
        name={playing ? "Pause" : "Play"}
        icon={playing ? "M4.5 3v10h2V3zm5 0v10h2V3z" : "M4.5 2.5v11l9-5.5z"}
        disabled={available.length < 2}
        onClick={playing ? timeline.pause : timeline.play}
      />
      <div class="featviz-track">
        <Sparkline epochs={available} />
        <input
          type="range"
          aria-label="Epoch"
          aria-valuetext={title}
          title="Step with the arrow keys, or with , and . over the plot"
          min={0}
          max={available.length - 1}
          value={timeline.index.value}
          onInput={(event) => timeline.go(event.currentTarget.valueAsNumber)}
        />
      </div>
      {store.live && (
        <button
          type="button"
          class="featviz-button"
          title="Show each new epoch as it is recorded"
          aria-pressed={timeline.following.value}
          onClick={() => timeline.go(Number.POSITIVE_INFINITY)}
        >
          Follow
        </button>
      )}
      <p class="featviz-readout">
        <b>{title}</b>
        {shown.diverged && <b class="featviz-bad"> · diverged</b>}
        {metrics
          .slice(0, MOST_METRICS)
          .map(([name, value]) => ` · ${name} ${value === null ? "NaN" : formatNumber(value)}`)}
        {timeline.waiting.value && (
          <i> · {store.disconnected.value ? "Python had the others" : "waiting for the kernel…"}</i>
        )}
      </p>
      {absent.length > 0 && (
        <p class="featviz-note">
          {absent.length === 1
            ? `One ${unit} was`
            : `${absent.length} earlier ${unit}${unit === "batch" ? "es" : "s"} were`}{" "}
          not recorded in {store.layout.value.name}, and cannot be shown in it.
          {store.live && (
            <select
              aria-label="Go to"
              title={`Show one in the layout that it was recorded in`}
              onChange={({ currentTarget: menu }) => {
                timeline.pause();
                store.setLayout({ epoch: Number(menu.value) });
                menu.selectedIndex = 0;
              }}
            >
              <option hidden>Go to…</option>
              {absent.map(({ number }) => (
                <option key={number} value={number}>
                  {unit} {number}
                </option>
              ))}
            </select>
          )}
        </p>
      )}
    </section>
  );
}

/** The loss, or else the first metric, with a mark on each epoch that diverged. */
function Sparkline({ epochs }: { epochs: Epoch[] }) {
  const names = epochs.flatMap(({ metrics }) => metrics.map(([name]) => name));
  const name = names.includes("loss") ? "loss" : names[0];
  const across = (index: number) => (100 * index) / Math.max(1, epochs.length - 1);
  const points = epochs.flatMap(({ metrics }, index) => {
    const value = metrics.find(([own]) => own === name)?.[1];
    return value == null ? [] : [[across(index), value]];
  });
  const values = points.map(([, value]) => value);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const line = points.map(([x, value]) => `${x},${22 - (20 * (value - low)) / (high - low || 1)}`).join(" ");
  return (
    <svg viewBox="0 0 100 24" preserveAspectRatio="none" aria-hidden="true">
      {points.length > 1 && <polygon points={`${points[0][0]},24 ${line} ${points[points.length - 1][0]},24`} />}
      <polyline points={line} />
      {epochs.map(
        ({ diverged }, index) => diverged && <path key={index} class="featviz-diverged" d={`M${across(index)} 0v24`} />,
      )}
    </svg>
  );
}
