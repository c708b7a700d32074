/** The tabs that list rows: those like an example, outliers and label issues. */

import { useSignal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { formatCount, formatNumber } from "../../geometry/ticks";
import type { Ranking } from "../../protocol";
import { cellsOf } from "../../state/edits";
import { toPositions } from "../../state/selection";
import { combineFor } from "../gestures";
import { Preview } from "../Preview";
import type { TabProps, ViewProps } from "../view";
import { Gallery } from "./Gallery";
import { Progress, type Question, useQuestion } from "./question";
import { Label } from "./Relabel";
import { About, Scope } from "./Scope";

const RANKED = 1000;

const SIMILAR = 240;

/** The rows most like a typed text, or like some rows. */
export function Similar({ view }: TabProps) {
  const { store } = view;
  const example = view.example.value;
  const question = useQuestion<Ranking>();
  const [text, rows] = example && "text" in example ? [example.text] : [undefined, example?.rows];
  useLayoutEffect(() => question.track(store.kernel.ask("similar", { text, k: SIMILAR }, rows)), [example]);
  return (
    <>
      <div class="featviz-example">
        {rows ? <Preview store={store} row={rows[0]} /> : <q dir="auto">{text}</q>}
        {rows && rows.length > 1 && <small>and {formatCount(rows.length - 1)} more</small>}
      </div>
      <Ranked view={view} question={question} title="Most alike first" />
    </>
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
