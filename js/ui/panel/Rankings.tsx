/** The tabs that list rows: the selection, its neighbours, outliers and label issues. */

import { useSignal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { formatCount, formatNumber } from "../../geometry/ticks";
import type { Ranking } from "../../protocol";
import { cellsOf } from "../../state/edits";
import { countOf } from "../../state/outcomes";
import { toPositions } from "../../state/selection";
import { combineFor } from "../gestures";
import type { TabProps, ViewProps } from "../view";
import { Gallery } from "./Gallery";
import { Progress, type Question, useQuestion } from "./question";
import { Label, Relabel } from "./Relabel";
import { About, Scope } from "./Scope";
import { WholeRow } from "./WholeRow";

const RANKED = 1000;

export function SelectedRows({ view, open }: TabProps) {
  const { store } = view;
  const { edits } = store;
  const rows = store.selection.value;
  const nearest = useQuestion<Ranking>();
  useLayoutEffect(() => nearest.track(null), [rows]);
  if (!open) return null;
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
  const drops = countOf(edits.dropped.value, rows) < rows.length;
  const relabels = store.classCount > 0 || store.label || store.predicts.value;
  return (
    <>
      <div class="featviz-actions">
        {relabels && (
          <Relabel labels={store.rows.labels} onChoose={(value) => edits.edit("relabel", rows, { value })} />
        )}
        <button
          type="button"
          class="featviz-button"
          onClick={() => edits.edit(drops ? "drop" : "restore", rows, { dropped: drops })}
        >
          {drops ? "Drop" : "Restore"}
        </button>
        {rows.length > 1 && (
          <button type="button" class="featviz-button" title="One at a time" onClick={() => view.review({ rows })}>
            Review
          </button>
        )}
        {store.live && rows.length === 1 && (
          <button
            type="button"
            class="featviz-button"
            aria-pressed={!!nearest.answer}
            onClick={() => nearest.track(nearest.answer ? null : store.kernel.ask("neighbors", { row: rows[0] }))}
          >
            Neighbours
          </button>
        )}
      </div>
      <FlatPictures view={view} row={rows[0]} />
      <Ranked view={view} question={nearest} title="Nearest first" />
      {rows.length > 1 && <Gallery view={view} rows={rows} />}
      {rows.length === 1 && !nearest.answer && <WholeRow key={rows[0]} view={view} row={rows[0]} />}
    </>
  );
}

/** Many numbered columns that make a square are probably pixels. */
function FlatPictures({ view: { store }, row }: ViewProps & { row: number }) {
  const [previews] = store.previews.get(row) ?? [];
  if (previews?.kind !== "table" || !/^(pixel\D?|x)?[01](_0)?$/.test(previews.names[0])) return null;
  const side = Math.sqrt(previews.names.length + previews.more);
  if (side < 8 || !Number.isInteger(side)) return null;
  return (
    <p class="featviz-note">
      Pixels? To see pictures, pass{" "}
      <b>
        display=np.asarray(X).reshape(-1, {side}, {side})
      </b>
      .
    </p>
  );
}

export function Outliers(props: TabProps) {
  return <Scoped {...props} ask="outliers" title="Most unusual first" />;
}

export function Novel(props: TabProps) {
  return <Scoped {...props} ask="novelty" title="Farthest first" />;
}

function Scoped({ view, open, ask, title }: TabProps & { ask: "outliers" | "novelty"; title: string }) {
  const question = useQuestion<Ranking>();
  return (
    <>
      <Scope
        view={view}
        open={open}
        answer={question.answer}
        ask={(within) => question.track(view.store.kernel.ask(ask, { k: RANKED }, within))}
      />
      <Ranked view={view} question={question} title={title} />
      <About of={question} />
    </>
  );
}

/** The rows whose labels look wrong. The list, its count and its review are of the same rows. */
export function LabelIssues({ view, open }: TabProps) {
  const { kernel, edits } = view.store;
  const question = useQuestion<Ranking>();
  const listsMore = useSignal(false);
  const ask = (within?: Uint32Array) =>
    question.track(kernel.ask("label_issues", { k: listsMore.value ? RANKED : null }, within));
  const { answer } = question;
  const kept = edits.confirmed.value ? toPositions(edits.confirmed.value) : null;
  return (
    <>
      <Scope
        view={view}
        open={open}
        answer={question.answer}
        side="Training rows"
        ask={ask}
        options={listsMore.value}
      />
      <Ranked
        view={view}
        question={question}
        title={answer && !listsMore.value ? doubts(answer) : "Most doubtful first"}
      />
      {answer && (
        <small class="featviz-about">
          Proposals, for you to review, among {answer.scope}.{" "}
          <button
            type="button"
            class="featviz-link"
            onClick={() => {
              listsMore.value = !listsMore.value;
            }}
          >
            {listsMore.value ? "List fewer" : "List more"}
          </button>
        </small>
      )}
      {answer && kept && (
        <small class="featviz-about">
          Without the {formatCount(kept.length)} that you kept.{" "}
          <button type="button" class="featviz-link" onClick={() => edits.edit("decision", kept, { confirmed: false })}>
            List again
          </button>
        </small>
      )}
    </>
  );
}

function doubts({ rows: { length } }: Ranking): string {
  if (!length) return "None looks wrong";
  return length === 1 ? "1 looks wrong" : `${formatCount(length)} look wrong`;
}

function Ranked({ view, question, title }: ViewProps & { question: Question<Ranking>; title: string }) {
  const ranking = question.answer;
  if (!ranking) return <Progress of={question} />;
  const { rows, scores, likelier } = ranking;
  if (!rows.length) return <h4>{title}</h4>;
  const { labels } = view.store.rows;
  const caption = (place: number) =>
    likelier ? (
      <>
        <Label labels={labels} value={cellsOf(labels)[rows[place]]} /> →{" "}
        <Label labels={labels} value={likelier[place]} />
      </>
    ) : (
      formatNumber(Number(scores[place].toPrecision(3)))
    );
  const heading = (shown: number[], start: number) => (
    <div class="featviz-line">
      <h4>{title}</h4>
      <button
        type="button"
        class="featviz-link"
        aria-label={`Select these ${shown.length}`}
        title={`Select these ${shown.length}`}
        onClick={(event) => view.pick(Uint32Array.from(shown), combineFor(event))}
      >
        Select
      </button>
      <button type="button" class="featviz-button featviz-primary" onClick={() => view.review(ranking, start)}>
        Review
      </button>
    </div>
  );
  return (
    <Gallery view={view} rows={rows} heading={heading} captions={{ title: likelier ? "label" : "score", caption }} />
  );
}
