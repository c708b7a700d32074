/** The tabs that list rows: the selection, its neighbours, outliers and label issues. */

import { useLayoutEffect } from "preact/hooks";
import type { Ranking } from "../../protocol";
import { combineFor } from "../gestures";
import type { ViewProps } from "../view";
import { Gallery } from "./Gallery";
import { Progress, type Question, useQuestion } from "./question";
import { Scope } from "./Scope";

export function SelectedRows({ view }: ViewProps) {
  const { store } = view;
  const rows = store.selection.value;
  const nearest = useQuestion<Ranking>();
  useLayoutEffect(() => nearest.track(null), [rows]);
  if (!rows.length) {
    return (
      <p class="featviz-hint">
        Drag round some points to see them here
        {store.live && (
          <>
            , and read them in Python as <b>view.selection</b>
          </>
        )}
        . Shift adds and Alt subtracts. Click the plot, then scroll, to zoom.
      </p>
    );
  }
  return (
    <>
      <Gallery view={view} rows={rows} />
      {store.live && rows.length === 1 && !nearest.answer && (
        <button
          type="button"
          class="featviz-button"
          onClick={() => nearest.track(store.kernel.ask("neighbors", { row: rows[0] }))}
        >
          Find its neighbours
        </button>
      )}
      <Ranked view={view} question={nearest} title="Nearest first" />
    </>
  );
}

export function Outliers({ view }: ViewProps) {
  return <Scoped view={view} ask="outliers" title="Most unusual first" />;
}

export function Novel({ view }: ViewProps) {
  return <Scoped view={view} ask="novelty" title="Farthest from training first" />;
}

export function LabelIssues({ view }: ViewProps) {
  return <Scoped view={view} ask="label_issues" title="Most doubtful first, → likelier" />;
}

function Scoped({ view, ask, title }: ViewProps & { ask: "outliers" | "novelty" | "label_issues"; title: string }) {
  const question = useQuestion<Ranking>();
  return (
    <>
      <Scope view={view} ask={(within) => question.track(view.store.kernel.ask(ask, {}, within))} />
      <Ranked view={view} question={question} title={title} />
    </>
  );
}

function Ranked({ view, question, title }: ViewProps & { question: Question<Ranking>; title: string }) {
  if (!question.answer) return <Progress of={question} />;
  const { rows, scores, likelier } = question.answer;
  const captions = likelier
    ? { title: "likelier", texts: likelier.map((label) => `→ ${label}`) }
    : { title: "score", texts: scores.map((score) => score.toPrecision(3)) };
  return (
    <>
      <div class="featviz-line">
        <h4>{title}</h4>
        <button
          type="button"
          class="featviz-link"
          onClick={(event) => view.store.select(Uint32Array.from(rows), combineFor(event))}
        >
          Select these {rows.length}
        </button>
      </div>
      <Gallery view={view} rows={rows} captions={captions} />
    </>
  );
}
