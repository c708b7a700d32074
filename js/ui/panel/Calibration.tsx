import { formatCount, formatNumber, formatShare } from "../../geometry/ticks";
import type { Bin } from "../../protocol";
import { wilson } from "../../state/intervals";
import { decodeRows } from "../../wire";
import { combineFor } from "../gestures";
import type { ViewProps } from "../view";

/** What came about, against what the model expected. A click on a bin selects its rows. */
export function Calibration({ view, bins }: ViewProps & { bins: Bin[] }) {
  const { classCount, rows } = view.store;
  const ends = classCount ? [0, 1] : bins.flatMap(({ predicted, observed }) => [predicted, observed]);
  const [least, most] = [Math.min(...ends), Math.max(...ends)];
  const share = (value: number) => (100 * (value - least)) / (most - least || 1);
  const format = classCount ? formatShare : formatNumber;
  const isBinary = rows.labels.kind === "classes" && rows.labels.modelCount === 2;
  const [across, up] = !classCount
    ? ["prediction", "mean target"]
    : isBinary
      ? ["probability", "share that are positive"]
      : ["confidence", "share that are right"];
  return (
    <div>
      <div class="featviz-line">
        <h4>Calibration</h4>
        <small>{up}</small>
      </div>
      <div class="featviz-chart">
        <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
          <path class="featviz-ideal" d="M0 100L100 0" />
          {bins.map(({ predicted, observed, size }, k) => {
            // The words of a sentence are not independent trials.
            const [low, high] = classCount && !rows.areWords ? wilson(observed, size) : [observed, observed];
            return <path key={k} d={`M${share(predicted)} ${100 - share(low)}V${100 - share(high)}`} />;
          })}
        </svg>
        {bins.map((bin, k) => {
          const title = `Expected ${format(bin.predicted)}, observed ${format(bin.observed)}, in ${formatCount(bin.size)} rows`;
          return (
            <button
              key={k}
              type="button"
              class="featviz-bin"
              title={title}
              aria-label={title}
              style={{ left: `${share(bin.predicted)}%`, bottom: `${share(bin.observed)}%` }}
              onClick={(event) => view.pick(decodeRows(bin), combineFor(event))}
            />
          );
        })}
      </div>
      <small class="featviz-line">
        <span>{format(least)}</span>
        <span>{across}</span>
        <span>{format(most)}</span>
      </small>
    </div>
  );
}
