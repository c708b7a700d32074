import { formatNumber, formatShare } from "../../geometry/ticks";
import type { Explanation, FeatureEffect } from "../../protocol";
import { combineFor } from "../gestures";
import { PreviewImage } from "../Preview";
import type { TabProps } from "../view";
import { formatError } from "./Clusters";
import { Progress, useQuestion } from "./question";
import { About, useAsking } from "./Scope";
import { GroupReasons } from "./WholeRow";

const MINUTE_MS = 60_000;
const YEAR_MS = 365.2425 * 1440 * MINUTE_MS;

/** What sets the selection apart. While it is open, it follows the selection. */
export function Why({ view, open }: TabProps) {
  const { store } = view;
  const rows = store.selection.value;
  const question = useQuestion<Explanation>();
  const alike = useQuestion<unknown>();
  const outOfDate = useAsking(
    { view, open },
    () => question.track(rows.length ? store.kernel.ask("explain", {}, rows) : null),
    [rows],
  );
  if (!rows.length) return <p class="featviz-hint">Select some points to see what sets them apart.</p>;
  if (!question.answer) return <Progress of={question} />;
  const { against, errors, standsOut, traits, images } = question.answer;
  const selectAlike = (rank: number) => (event: MouseEvent) =>
    alike.track(store.selectBy("rows_like", { rank, how: combineFor(event) }, rows));
  return (
    <>
      {outOfDate}
      <p class="featviz-hint">
        <b class="featviz-inside">Selection</b> against {against}.
        {errors[0] !== null && ` Inside ${formatError(store, errors[0])}; outside ${formatError(store, errors[1])}.`}
      </p>
      {!standsOut && <p>Nothing stands out: no difference is more than chance explains.</p>}
      <Progress of={alike} />
      {images && (
        <div class="featviz-means">
          {["Mean", "Difference"].map((name, index) => (
            <div key={name}>
              <PreviewImage images={images} index={index} alt={`${name} image`} />
              <small>{index ? "Difference: red is brighter" : name}</small>
            </div>
          ))}
        </div>
      )}
      <div class="featviz-scroll featviz-list">
        {traits.map((feature, rank) => (
          <button
            key={rank}
            type="button"
            class="featviz-trait"
            title="Select all rows like this"
            onClick={selectAlike(rank)}
          >
            <b>{feature.level && feature.level !== "present" ? `${feature.name}: ${feature.level}` : feature.name}</b>
            <Histogram feature={feature} />
            <small>
              {formatRange(feature)}
              {formatShare(feature.shares[0])} inside, {formatShare(feature.shares[1])} outside
            </small>
          </button>
        ))}
      </div>
      <About of={question} />
      {rows.length > 1 && <GroupReasons view={view} rows={rows} />}
    </>
  );
}

function formatRange({ range, level, isDate }: FeatureEffect): string {
  if (!range || level) return "";
  const date = (year: number) => new Date(Math.round((year - 1970) * YEAR_MS) + MINUTE_MS).toISOString().slice(0, 10);
  return `${[...new Set(range.map(isDate ? date : formatNumber))].join(" to ")}: `;
}

/** The two sides' distributions, or for a level or a word the two shares. */
function Histogram({ feature: { histogram, shares } }: { feature: FeatureEffect }) {
  const bars = (heights: number[]) => {
    const [width, most] = [70 / heights.length, Math.max(...heights, 1e-9)];
    return `M0 26${heights.map((share) => `V${26 - (25 * share) / most}h${width}`).join("")}V26z`;
  };
  const path = (side: 0 | 1) =>
    histogram ? bars(histogram[side]) : `M0 ${4 + side * 10}h${1 + 69 * shares[side]}v8H0z`;
  return (
    <svg viewBox="0 0 70 26" aria-hidden="true">
      <path class="featviz-outside" d={path(1)} />
      <path class="featviz-inside" d={path(0)} />
    </svg>
  );
}
