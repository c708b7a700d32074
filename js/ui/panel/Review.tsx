/** Rows one at a time, with a key for each decision. */

import { useLayoutEffect, useRef } from "preact/hooks";
import { distinctNames, formatCount } from "../../geometry/ticks";
import { cellsOf } from "../../state/edits";
import type { Step } from "../../state/history";
import { predictedValues } from "../../state/outcomes";
import { IconButton } from "../IconButton";
import { isTyping } from "../keyboard";
import { DOUBTFUL, type Queue, type View, type ViewProps } from "../view";
import { Progress, useQuestion } from "./question";
import { Label, Relabel } from "./Relabel";
import { WholeRow } from "./WholeRow";

const ASK_AHEAD = 20;

export function Review({ view, queue }: ViewProps & { queue: Queue }) {
  const { store } = view;
  const { edits, history } = store;
  const { labels } = store.rows;
  const root = useRef<HTMLElement>(null);
  const focus = () => root.current?.focus({ preventScroll: true });
  useLayoutEffect(focus, []);
  const place = view.place.value;
  const more = useQuestion<void>();
  const runsOut = place + ASK_AHEAD >= queue.rows.length;
  useLayoutEffect(() => {
    if (runsOut && queue.more && store.live) more.track(lengthen(view, queue));
  }, [runsOut, queue]);

  // From the signals, since keys can come faster than the panel is drawn.
  const decide = (edit: (rows: Uint32Array, suggested: number | null) => Step | undefined) => {
    const at = view.place.value;
    if (at >= queue.rows.length) return;
    const step = edit(Uint32Array.of(queue.rows[at]), suggestion(view, queue, at));
    if (step === undefined) return;
    const go = (to: number) => {
      if (view.queue.peek()?.rows[at] === queue.rows[at]) view.place.value = to;
    };
    history.take({
      name: step.name,
      redo() {
        step.redo();
        go(at + 1);
      },
      undo() {
        step.undo();
        go(at);
      },
    });
    focus();
  };
  const relabel = (to: number) => decide((rows) => edits.relabel(rows, to));
  const accept = () => decide((rows, suggested) => (suggested === null ? undefined : edits.relabel(rows, suggested)));
  const keep = () =>
    decide((rows) => (edits.dropped.value?.[rows[0]] ? edits.drop(rows, false) : confirm(view, rows[0])));
  const drop = () => decide((rows) => edits.drop(rows));
  const turn = (by: number) => () => {
    view.place.value = Math.max(0, Math.min(queue.rows.length, view.place.value + by));
  };
  const names = labels.kind === "classes" ? labels.names : [];
  const digits = digitKeys(names);
  const isNamed = digits.length > 0 && digits !== names;
  const keys: Record<string, () => void> = {
    a: accept,
    k: keep,
    d: drop,
    c: () => root.current?.querySelector("input")?.focus(),
    u: () => history.undo(),
    arrowleft: turn(-1),
    arrowright: turn(1),
    ...Object.fromEntries(digits.map((digit, code) => [digit, () => relabel(code)])),
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (isTyping(event)) return event.key === "Escape" && focus();
    const act = keys[event.key.toLowerCase()];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  };

  const row: number | undefined = queue.rows[place];
  const suggested = row === undefined ? null : suggestion(view, queue, place);
  // Fetched ahead, so that the next row opens at once.
  if (place + 1 < queue.rows.length && store.wholeRows.get(row)) store.wholeRows.get(queue.rows[place + 1]);
  return (
    <section ref={root} class="featviz-review" aria-label="Review" tabIndex={-1} onKeyDown={onKeyDown}>
      <div class="featviz-line">
        <span class="featviz-field">
          <IconButton name="Previous row" icon="M10 3 5 8l5 5" disabled={!place} onClick={turn(-1)} />
          {formatCount(Math.min(place + 1, queue.rows.length))} of {formatCount(queue.rows.length)}
          {queue.more && "+"}
          <IconButton name="Next row" icon="m6 3 5 5-5 5" disabled={row === undefined} onClick={turn(1)} />
        </span>
        <button type="button" class="featviz-link" title="Close the review (Esc)" onClick={() => view.review(null)}>
          Done
        </button>
      </div>
      <p class="featviz-verdict" aria-live="polite">
        {row === undefined ? "That was the last row." : <Label labels={labels} value={cellsOf(labels)[row]} />}
        {suggested !== null && " → "}
        {suggested !== null && <Label labels={labels} value={suggested} />}
      </p>
      {row === undefined ? (
        <Progress of={more} />
      ) : (
        <>
          {suggested !== null && store.classCount > 0 && queue.likelier && queue.scores && (
            <p class="featviz-hint featviz-reason">
              {queue.scores[place] <= DOUBTFUL
                ? "From here on, the label is probably right."
                : store.wrong.value?.[row]
                  ? "The model takes it for another class."
                  : "Rows like it have another label."}
            </p>
          )}
          <div class="featviz-actions">
            <Decision name="Accept" disabled={suggested === null} onClick={accept} />
            <Decision name="Keep" onClick={keep} />
            <Decision name="Drop" onClick={drop} />
          </div>
          <div class="featviz-actions">
            <Relabel labels={labels} onChoose={relabel} />
            <span class="featviz-hint">
              <kbd>C</kbd>
              {isNamed || !digits.length ? "" : ` or ${digits[0]}–${digits.at(-1)}`}
            </span>
            <button type="button" class="featviz-button" aria-keyshortcuts="U" onClick={keys.u}>
              Undo <kbd>U</kbd>
            </button>
          </div>
          {isNamed && (
            <p class="featviz-hint featviz-digits">
              {digits.map((digit, code) => (
                <span key={digit} title={names[code]}>
                  <kbd>{digit}</kbd> <bdi>{distinctNames(names)[code]}</bdi>
                </span>
              ))}
            </p>
          )}
          <WholeRow key={row} view={view} row={row} />
        </>
      )}
    </section>
  );
}

function Decision({ name, disabled, onClick }: { name: string; disabled?: boolean; onClick: () => void }) {
  return (
    <button type="button" class="featviz-button" aria-keyshortcuts={name[0]} disabled={disabled} onClick={onClick}>
      {name} <kbd>{name[0]}</kbd>
    </button>
  );
}

function confirm({ confirmed }: View, row: number): Step {
  const was = confirmed.value.has(row);
  const mark = (is: boolean) => () => {
    const rows = new Set(confirmed.peek());
    rows[is ? "add" : "delete"](row);
    confirmed.value = rows;
  };
  return { name: "decision", redo: mark(true), undo: mark(was) };
}

/** A class that is named by a digit has that key. Up to nine others are counted from 1, as the legend lists them. */
function digitKeys(names: string[]): string[] {
  if (names.every((name) => /^\d$/.test(name))) return names;
  return names.length > 9 || names.some((name) => /^\d/.test(name)) ? [] : names.map((_, code) => String(code + 1));
}

/** The likelier label or else the prediction, unless the row has it already. */
function suggestion({ store }: View, { rows, likelier }: Queue, place: number): number | null {
  const row = rows[place];
  const predicted = store.predicts.value ? (store.predicted.value ?? predictedValues(store.frame.value)) : null;
  const value = likelier?.[place] ?? predicted?.[row] ?? Number.NaN;
  const isNone = Number.isNaN(value) || (store.classCount > 0 && value === store.classCount);
  return isNone || value === cellsOf(store.rows.labels)[row] ? null : value;
}

async function lengthen(view: View, queue: Queue): Promise<void> {
  const longer = await queue.more?.(4 * queue.rows.length);
  if (!longer || view.queue.value !== queue) return;
  const seen = new Set([...Array.from(queue.rows), ...(queue.likelier ? view.confirmed.value : [])]);
  const isNew = (_: number, place: number) => !seen.has(longer.rows[place]);
  view.queue.value = {
    rows: [...Array.from(queue.rows), ...Array.from(longer.rows).filter(isNew)],
    likelier: queue.likelier && [...queue.likelier, ...(longer.likelier ?? []).filter(isNew)],
    scores: queue.scores && [...queue.scores, ...(longer.scores ?? []).filter(isNew)],
    more: longer.more,
  };
}
