/** Rows one at a time, with a key for each decision. */

import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { distinctNames, formatCount } from "../../geometry/ticks";
import type { Review as Queue } from "../../protocol";
import { cellsOf } from "../../state/edits";
import { predictedValues } from "../../state/outcomes";
import type { Store } from "../../state/store";
import { IconButton } from "../IconButton";
import { isTyping, latinKey } from "../keyboard";
import type { ViewProps } from "../view";
import { Progress, useQuestion } from "./question";
import { Label, Relabel } from "./Relabel";
import { askForReview, Labelled } from "./Teaching";
import { WholeRow } from "./WholeRow";

/** These have their own use for the arrow keys. */
const STEERED = "[role=separator], [type=range]";

export function Review({ view, queue }: ViewProps & { queue: Queue }) {
  const { store } = view;
  const { review } = store;
  const { labels } = store.rows;
  const root = useRef<HTMLElement>(null);
  const focus = () => root.current?.focus({ preventScroll: true });
  // Not in another display of the view, nor after a reload, where the user may be typing in a cell.
  const isOwn = view.openedReview.value === queue.id;
  useLayoutEffect(() => {
    if (!isOwn) return;
    focus();
    const [main, section] = [root.current?.closest(".featviz-body"), root.current];
    const isUnderPlot = section && main && section.offsetWidth > main.clientWidth / 2;
    if (isUnderPlot) for (const each of [main, section]) each.scrollIntoView({ block: "nearest" });
  }, [queue.id, isOwn]);
  useLayoutEffect(() => {
    const [section, panel] = [root.current, root.current?.closest(".featviz-panel")];
    return () => {
      if (!section?.contains(document.activeElement)) return;
      // The tabs are hidden until the review has gone.
      queueMicrotask(() => panel?.querySelector<HTMLElement>("[aria-selected=true]")?.focus({ preventScroll: true }));
    };
  }, []);
  const checks = queue.purpose === "check";
  const refusal = useSignal<string | null>(null);
  const doing = (act: () => unknown) => () => {
    refusal.value = null;
    act();
    focus();
  };
  const refuse = (why: string) => {
    refusal.value = why;
  };

  // From the signals, since keys can come faster than the panel is drawn.
  const accept = () => {
    const proposed = proposal(store, queue, review.place.value);
    if (proposed !== null) review.relabel(proposed);
    else if (review.row.value === undefined) return;
    else if (checks) refuse("No other label is proposed for this row. K keeps its own.");
    else refuse("No label is proposed for this row. Press C to type one.");
  };
  const undo = () => {
    if (review.undo()) return;
    if (store.edits.decided.value.done.some((step) => step.review === queue.id))
      refuse("The last edit was made outside this review. The toolbar's Undo takes it back.");
    else refuse("There is no decision of this review to take back.");
  };
  const names = labels.kind === "classes" ? labels.names : [];
  const digits = digitKeys(names);
  const isNamed = digits.length > 0 && digits !== names;
  const keys: Record<string, () => void> = {
    ...Object.fromEntries(
      [..."0123456789"].map((digit) => [digit, () => refuse(`No class has the key ${digit}. Press C to type one.`)]),
    ),
    ...Object.fromEntries(digits.map((digit, code) => [digit, doing(() => review.relabel(code))])),
    a: doing(accept),
    ...(checks ? { k: doing(review.keep) } : { s: doing(() => review.turn(1)) }),
    d: doing(review.drop),
    u: doing(undo),
    c: () => root.current?.querySelector("input")?.focus(),
    arrowleft: doing(() => review.turn(-1)),
    arrowright: doing(() => review.turn(1)),
  };
  // Wherever the focus is in the view, and ahead of the plot's own keys.
  useLayoutEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      const target = event.target as Element;
      if (!root.current?.closest(".featviz")?.contains(target)) return;
      if (isTyping(event)) return event.key === "Escape" && root.current.contains(target) && queueMicrotask(focus);
      const key = latinKey(event);
      const turns = key.startsWith("arrow");
      if (!keys[key] || event.ctrlKey || event.metaKey || event.altKey || (turns && target.matches(STEERED))) return;
      event.preventDefault();
      event.stopPropagation();
      if (turns || !event.repeat) keys[key]();
    };
    const outside = root.current?.closest(".featviz")?.parentElement;
    outside?.addEventListener("keydown", onKeyDown, true);
    return () => outside?.removeEventListener("keydown", onKeyDown, true);
  });

  const [place, row] = [review.place.value, review.row.value];
  const proposed = proposal(store, queue, place);
  const nextRound = useQuestion<string | null>();
  const learns = queue.purpose === "teach" && row === undefined && store.live;
  useLayoutEffect(() => nextRound.track(learns ? askForReview(view, "teach") : null), [learns, queue.id]);
  const relabelling = () => {
    const at = review.place.value;
    return (value: number) => doing(() => review.relabel(value, at))();
  };
  // Fetched ahead, so that the next row opens at once.
  if (row !== undefined && place + 1 < queue.rows.length && store.wholeRows.get(row))
    store.wholeRows.get(queue.rows[place + 1]);
  return (
    <section ref={root} class="featviz-review" aria-label="Review" data-purpose={queue.purpose} tabIndex={-1}>
      <div class="featviz-line">
        <span class="featviz-field">
          <IconButton name="Previous row" icon="M10 3 5 8l5 5" disabled={!place} onClick={keys.arrowleft} />
          {formatCount(Math.min(place + 1, queue.rows.length))} of {formatCount(queue.rows.length)}
          <IconButton name="Next row" icon="m6 3 5 5-5 5" disabled={row === undefined} onClick={keys.arrowright} />
        </span>
        <button type="button" class="featviz-link" title="Close the review (Esc)" onClick={review.close}>
          Done
        </button>
      </div>
      <p class="featviz-verdict" aria-live="polite">
        {row === undefined && (learns ? "Learning from your labels…" : "That was the last row.")}
        {row !== undefined && checks && <Label labels={labels} value={queue.labels[place]} />}
        {row !== undefined && !checks && (proposed === null ? "Which class is this?" : "Is this ")}
        {proposed !== null && checks && " → "}
        {proposed !== null && <Label labels={labels} value={proposed} />}
        {proposed !== null && !checks && "?"}
      </p>
      {row !== undefined && (
        <>
          <Reason store={store} queue={queue} place={place} />
          <div class="featviz-actions">
            {queue.purpose !== "audit" && <Decision name="Accept" disabled={proposed === null} onClick={keys.a} />}
            {checks ? <Decision name="Keep" onClick={keys.k} /> : <Decision name="Skip" onClick={keys.s} />}
            <Decision name="Drop" onClick={keys.d} />
          </div>
          <div class="featviz-actions">
            <Relabel store={store} target={relabelling} />
            <span class="featviz-hint">
              <kbd>C</kbd>
              {isNamed || !digits.length
                ? ""
                : ` or ${Math.min(...digits.map(Number))}–${Math.max(...digits.map(Number))}`}
            </span>
            <Decision name="Undo" onClick={keys.u} />
          </div>
        </>
      )}
      <Progress of={{ waiting: false, error: nextRound.error }} />
      {!checks && <Labelled view={view} />}
      {refusal.value && (
        <p class="featviz-note" role="alert">
          {refusal.value}
        </p>
      )}
      {row !== undefined && isNamed && (
        <p class="featviz-hint featviz-digits">
          {digits.map((digit, code) => (
            <span key={digit} title={names[code]}>
              <kbd>{digit}</kbd> <bdi>{distinctNames(names)[code]}</bdi>
            </span>
          ))}
        </p>
      )}
      {row !== undefined && <WholeRow key={row} view={view} row={row} />}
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

/** What was decided about the row or, until then, why its label is in doubt. */
function Reason({ store, queue, place }: { store: Store; queue: Queue; place: number }) {
  const { labels } = store.rows;
  const row = queue.rows[place];
  const label = cellsOf(labels)[row];
  const say = () => {
    if (store.edits.dropped.value?.[row]) return "This row is dropped.";
    if (!Object.is(label, queue.labels[place]))
      return (
        <>
          It is now <Label labels={labels} value={label} />.
        </>
      );
    if (store.edits.confirmed.value?.[row]) return "Its label was kept.";
    if (queue.purpose === "audit") return "A random row, to measure accuracy. Skipping the hard ones flatters it.";
    if (queue.purpose === "teach" || !queue.proposals || labels.kind !== "classes") return null;
    if (place >= queue.doubted) return "From here on, the label is probably right.";
    return store.wrong.value?.[row] ? "The model takes it for another class." : "Rows like it have another label.";
  };
  const reason = say();
  return reason ? <p class="featviz-hint featviz-reason">{reason}</p> : null;
}

/** A class that is named by a digit has that key. Up to nine others are counted from 1, as the legend lists them. */
function digitKeys(names: string[]): string[] {
  if (names.every((name) => /^\d$/.test(name))) return names;
  return names.length > 9 || names.some((name) => /^\d/.test(name)) ? [] : names.map((_, code) => String(code + 1));
}

/** The likelier label or else the prediction, unless the row had it already. */
function proposal(store: Store, { rows, labels, proposals, purpose }: Queue, place: number): number | null {
  if (purpose === "audit" || place >= rows.length) return null;
  const predicted = store.predicts.value ? (store.predicted.value ?? predictedValues(store.frame.value)) : null;
  const value = proposals?.[place] ?? predicted?.[rows[place]] ?? Number.NaN;
  const isNone = Number.isNaN(value) || (store.classCount > 0 && value === store.classCount);
  return isNone || value === labels[place] ? null : value;
}
