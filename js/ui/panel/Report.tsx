/** The model's rates with their intervals, for all the rows or by a column; its calibration; and its threshold. */

import { useSignal } from "@preact/signals";
import { useRef } from "preact/hooks";
import { distinctNames, formatCount, formatNumber, formatShare } from "../../geometry/ticks";
import type { Report as Found, ReportGroup } from "../../protocol";
import { decodeRows } from "../../wire";
import { combineFor } from "../gestures";
import { Chooser } from "../Layouts";
import type { TabProps, ViewProps } from "../view";
import { Calibration } from "./Calibration";
import { Confusion } from "./Confusion";
import { MoreBelow } from "./MoreBelow";
import { Progress, useQuestion } from "./question";
import { Scope } from "./Scope";
import { ThresholdChoice } from "./ThresholdChoice";

const TITLES: Record<string, string> = {
  false_positive_rate: "false-positive rate",
  positive_rate: "predicted positive",
  mae: "mean absolute error",
};

const titleOf = (measure: string) => TITLES[measure] ?? measure;

export function Report({ view, open }: TabProps) {
  const { store } = view;
  const question = useQuestion<Found>();
  const by = useSignal<string | null>(null);
  const measure = useSignal(0);
  // The last answer stays while the next is on its way, so that the curve does not go from under the pointer.
  const last = useRef<Found | null>(null);
  last.current = question.answer ?? (question.error ? null : last.current);
  const found = last.current;
  const { labels } = store.rows;
  return (
    <>
      <Scope
        view={view}
        open={open}
        answer={null}
        side="Held-out rows"
        options={by.value}
        ask={(within) => question.track(store.kernel.ask("report", { by: by.value }, within))}
      />
      <Progress of={{ ...question, waiting: question.waiting && !found }} />
      {found && (
        <div class="featviz-scroll featviz-whole featviz-report" aria-busy={question.waiting}>
          <div class="featviz-scope">
            {found.columns.length > 0 && (
              <Chooser
                label="By"
                names={["no column", ...found.columns]}
                value={by.value === null ? 0 : 1 + found.columns.indexOf(by.value)}
                onChoose={(choice) => {
                  by.value = found.columns[choice - 1] ?? null;
                }}
              />
            )}
            {found.by !== null && found.measures.length > 1 && (
              <select
                aria-label="Measure"
                value={measure.value}
                onChange={(event) => {
                  measure.value = Number(event.currentTarget.value);
                }}
              >
                {found.measures.map((name, k) => (
                  <option key={name} value={k}>
                    {titleOf(name)}
                  </option>
                ))}
              </select>
            )}
          </div>
          <Intervals view={view} found={found} measure={measure.value} />
          <small>
            Of {found.scope}, with 95% intervals.
            {found.groups.some(({ uncertain }) => uncertain) && " Pale ones have too few rows to be sure of."}
            {found.more > 0 && ` ${formatCount(found.more)} smaller groups are left out.`}
            {labels.kind === "classes" &&
              labels.modelCount === 2 &&
              ` Positive is “${distinctNames(labels.names)[1]}”.`}
            {found.auc !== null && ` AUC ${found.auc.toFixed(3)}.`}
          </small>
          {found.curve && <ThresholdChoice view={view} curve={found.curve} />}
          {found.bins.length > 0 && <Calibration view={view} bins={found.bins} />}
          {store.classCount > 2 && <Confusion view={view} isWhole />}
          <MoreBelow />
        </div>
      )}
    </>
  );
}

/** A line for each group or, with no groups, for each measure. A click selects its rows. */
function Intervals({ view, found, measure }: ViewProps & { found: Found; measure: number }) {
  const lines: [string, ReportGroup, number][] =
    found.by === null
      ? found.measures.map((name, k) => [titleOf(name), found.groups[0], k])
      : found.groups.map((group) => [group.name, group, measure]);
  const areShares = view.store.classCount > 0;
  const format = (value: number | null) => (value === null ? "none" : (areShares ? formatShare : formatNumber)(value));
  const ends = lines.flatMap(([, { figures }, k]) => figures[k].filter((end) => end !== null));
  const [least, most] = areShares ? [0, 1] : [Math.min(0, ...ends), Math.max(0, ...ends)];
  const across = (value: number) => `${(100 * (value - least)) / (most - least || 1)}%`;
  return (
    <div class="featviz-list">
      {lines.map(([name, group, k], line) => {
        const [value, low, high] = group.figures[k];
        return (
          <button
            key={line}
            type="button"
            class="featviz-interval"
            data-uncertain={group.uncertain}
            title={`${name}: ${format(low)} to ${format(high)}, in ${formatCount(group.size)} rows`}
            onClick={(event) => view.pick(decodeRows(group), combineFor(event))}
          >
            <span>
              <bdi>{name}</bdi> {found.by !== null && <small>{formatCount(group.size)}</small>}
            </span>
            <span>
              {least < 0 && <u style={{ left: across(0) }} />}
              {low !== null && high !== null && <i style={{ left: across(low), width: across(least + high - low) }} />}
              {value !== null && <b style={{ left: across(value) }} />}
            </span>
            <b>{format(value)}</b>
          </button>
        );
      })}
    </div>
  );
}
