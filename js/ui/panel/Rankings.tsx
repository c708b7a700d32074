/** The tabs that list rows: the selection, its neighbours, outliers and label issues. */

import { useLayoutEffect, useMemo } from "preact/hooks";
import { formatCount, formatNumber } from "../../geometry/ticks";
import type { Ranking } from "../../protocol";
import { cellsOf } from "../../state/edits";
import { countOf } from "../../state/outcomes";
import { combineFor } from "../gestures";
import { DOUBTFUL, type Queue, type TabProps, type ViewProps } from "../view";
import { Gallery } from "./Gallery";
import { Progress, type Question, useQuestion } from "./question";
import { Label, Relabel } from "./Relabel";
import { Scope } from "./Scope";
import { WholeRow } from "./WholeRow";

const RANKED = 240;

export function SelectedRows({ view, open }: TabProps) {
  const { store } = view;
  const { edits, history } = store;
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
        {relabels && <Relabel labels={store.rows.labels} onChoose={(to) => history.take(edits.relabel(rows, to))} />}
        <button type="button" class="featviz-button" onClick={() => history.take(edits.drop(rows, drops))}>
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

export function LabelIssues(props: TabProps) {
  return <Scoped {...props} ask="label_issues" title="Most doubtful first" />;
}

function Scoped({
  view,
  open,
  ask,
  title,
}: TabProps & { ask: "outliers" | "novelty" | "label_issues"; title: string }) {
  const question = useQuestion<Ranking & Queue>();
  const ranking = async (k: number, within?: Uint32Array): Promise<Ranking & Queue> => {
    const found = await view.store.kernel.ask(ask, { k }, within);
    return { ...found, more: found.rows.length < k ? undefined : (count) => ranking(count, within) };
  };
  return (
    <>
      <Scope view={view} open={open} ask={(within) => question.track(ranking(RANKED, within))} />
      <Ranked view={view} question={question} title={title} />
    </>
  );
}

/** A list of label issues, less some rows. */
function without(ranking: Ranking, left: ReadonlySet<number>): Ranking {
  const { rows, scores, likelier } = ranking;
  const stays = (_: number, place: number) => !left.has(rows[place]);
  return likelier
    ? { ...ranking, rows: rows.filter(stays), scores: scores.filter(stays), likelier: likelier.filter(stays) }
    : ranking;
}

/** Where to stop, in a list of doubtful classes. */
function doubts({ scores, more }: Ranking & Queue): string {
  const count = scores.filter((score) => score > DOUBTFUL).length;
  if (!count) return "None looks wrong";
  return count === 1
    ? "The first looks wrong"
    : `${formatCount(count)}${more && count === scores.length ? "+" : ""} look wrong`;
}

function Ranked({ view, question, title: order }: ViewProps & { question: Question<Ranking>; title: string }) {
  const { answer } = question;
  const confirmed = view.confirmed.value;
  const ranking = useMemo(() => answer && without(answer, confirmed), [answer, confirmed]);
  if (!answer || !ranking) return <Progress of={question} />;
  const { rows, scores, likelier } = ranking;
  const { labels } = view.store.rows;
  const title = likelier && labels.kind === "classes" ? doubts(ranking) : order;
  const kept = answer.rows.length - rows.length;
  const showKept = () => {
    view.confirmed.value = new Set();
  };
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
      <h4 title={order}>{title}</h4>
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
    <>
      <Gallery view={view} rows={rows} heading={heading} captions={{ title: likelier ? "label" : "score", caption }} />
      {kept > 0 && (
        <p class="featviz-hint">
          Without the {formatCount(kept)} that you kept.{" "}
          <button type="button" class="featviz-link" onClick={showKept}>
            List again
          </button>
        </p>
      )}
    </>
  );
}
