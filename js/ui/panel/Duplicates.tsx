import { useSignal } from "@preact/signals";
import type { Duplicates as Found } from "../../protocol";
import { cellsOf } from "../../state/edits";
import { Preview } from "../Preview";
import type { TabProps } from "../view";
import { rowHandlers } from "./Gallery";
import { Progress, useQuestion } from "./question";
import { Label } from "./Relabel";
import { About, Scope } from "./Scope";

const PAGE = 24;

/** Pairs of copies, side by side. */
export function Duplicates({ view, open }: TabProps) {
  const { store } = view;
  const { labels } = store.rows;
  const question = useQuestion<Found>();
  const shown = useSignal(PAGE);
  const { pairs = [], marks = [], summary } = question.answer ?? {};
  const count = pairs.length / 2;
  return (
    <>
      <Scope
        view={view}
        open={open}
        answer={question.answer}
        ask={(within) => question.track(store.kernel.ask("duplicates", {}, within))}
      />
      <Progress of={question} />
      <div class="featviz-line">
        <p class="featviz-hint">{summary}</p>
        {count > 0 && (
          <button
            type="button"
            class="featviz-button featviz-primary"
            onClick={() => view.review({ rows: [...new Set(pairs)] })}
          >
            Review
          </button>
        )}
      </div>
      <div class="featviz-scroll">
        {Array.from({ length: Math.min(shown.value, count) }, (_, pair) => (
          <div key={pair} class="featviz-pair">
            <p>
              <span class="featviz-tag">{marks[pair] & 1 ? "exact" : "near"}</span>{" "}
              {marks[pair] & 2 ? <span class="featviz-tag featviz-caution">across the split</span> : null}{" "}
              {marks[pair] & 4 ? <span class="featviz-tag featviz-bad">labels differ</span> : null}
            </p>
            {[pairs[2 * pair], pairs[2 * pair + 1]].map((row) => (
              <button key={row} type="button" {...rowHandlers(view, row)}>
                <Preview store={store} row={row} />
                <small>
                  Row {store.position(row)}
                  {store.label && " · "}
                  {store.label && <Label labels={labels} value={cellsOf(labels)[row]} />}
                </small>
              </button>
            ))}
          </div>
        ))}
        {count > shown.value && (
          <button
            type="button"
            class="featviz-link"
            onClick={() => {
              shown.value += PAGE;
            }}
          >
            Show more
          </button>
        )}
      </div>
      <About of={question} />
    </>
  );
}
