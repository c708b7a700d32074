/** A row's cells, to be changed. The model runs on each change, and can look for changes that move it. */

import { useSignal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { distinctNames, formatShare } from "../../geometry/ticks";
import type { Cell, Counterfactuals, Ghost, Ghosts } from "../../protocol";
import { predictedValues, probabilityOf } from "../../state/outcomes";
import type { Store } from "../../state/store";
import type { ViewProps } from "../view";
import { Progress, useQuestion } from "./question";
import { Label } from "./Relabel";

type Changes = Record<string, string>;

export function WhatIf({ view: { store }, row }: ViewProps & { row: number }) {
  const [cells, trial, ways] = [useQuestion<Cell[]>(), useQuestion<Ghosts>(), useQuestion<Counterfactuals>()];
  const changes = useSignal<Changes>({});
  const fixed = useSignal<string[]>([]);
  const goal = useSignal("");
  // What the last search was for, to be asked again of another picture. Null once a cell is changed.
  const search = useSignal<object | null>(null);
  const isChanged = Object.keys(changes.value).length > 0;
  const picture = [store.frame.value.serial, store.threshold.settled.value];
  useLayoutEffect(() => {
    cells.track(store.kernel.ask("cells", { row }));
    return () => store.ghosts.show(null);
  }, [row]);
  useLayoutEffect(
    () => trial.track(isChanged ? store.kernel.ask("what_if", { row, changes: changes.value }) : null),
    [changes.value, ...picture],
  );
  useLayoutEffect(
    () => ways.track(search.value && store.kernel.ask("counterfactuals", { row, ...search.value })),
    [search.value, ...picture],
  );
  useLayoutEffect(() => store.ghosts.show(isChanged ? trial.answer : ways.answer), [trial.answer, ways.answer]);
  if (!cells.answer) return <Progress of={cells} />;

  const { labels } = store.rows;
  const predicted = (store.predicted.value ?? predictedValues(store.frame.value))[row];
  const [ghost] = trial.answer?.ghosts ?? [];
  const isText = cells.answer.length === 1 && cells.answer[0].isText;
  const change = ({ name, value }: Cell, typed: string) => {
    const others = Object.entries(changes.value).filter(([key]) => key !== name);
    changes.value = Object.fromEntries(typed === value ? others : [...others, [name, typed]]);
  };
  const find = (event: Event) => {
    event.preventDefault();
    changes.value = {};
    search.value = { to: goal.value === "" ? null : Number(goal.value), fixed: fixed.value };
  };
  const setGoal = (event: Event) => {
    goal.value = (event.currentTarget as HTMLInputElement).value;
  };
  return (
    <>
      <div class="featviz-trial">
        <div class="featviz-line">
          <p role="status" aria-label="Prediction" aria-busy={trial.waiting}>
            {ghost ? (
              <>
                Now <Verdict store={store} {...ghost} />,{" "}
              </>
            ) : null}
            <span class={isChanged ? "featviz-hint" : undefined}>
              {isChanged ? "was " : "Predicted "}
              <Verdict store={store} prediction={predicted} confidence={probabilityOf(store.frame.value, row)} />
            </span>
          </p>
          {isChanged && (
            <button
              type="button"
              class="featviz-link"
              onClick={() => {
                changes.value = {};
              }}
            >
              Reset
            </button>
          )}
        </div>
        <Progress of={{ waiting: false, error: trial.error }} />
        {ghost && !ghost.isOnBackground && <small>The changed row lies off the slice that is drawn.</small>}
      </div>
      <form class="featviz-scope" onSubmit={find}>
        <button type="submit" class="featviz-button">
          {labels.kind === "targets" ? "What would get" : "What would change it?"}
        </button>
        {labels.kind === "targets" && (
          <input
            class="featviz-input"
            type="number"
            step="any"
            required
            aria-label="Value to reach"
            placeholder="a value to reach"
            onInput={setGoal}
          />
        )}
        {labels.kind === "classes" && labels.modelCount > 2 && (
          <select aria-label="Class to reach" onChange={setGoal}>
            <option value="">to any other</option>
            {distinctNames(labels.names).map(
              (name, code) =>
                code !== predicted &&
                code < labels.modelCount && (
                  <option key={code} value={code}>
                    to {name}
                  </option>
                ),
            )}
          </select>
        )}
      </form>
      <Progress of={ways} />
      {ways.answer && (
        <Ways
          store={store}
          found={ways.answer}
          chosen={changes.value}
          onChoose={(chosen) => {
            changes.value = chosen;
          }}
        />
      )}
      <div class="featviz-editor" data-text={isText}>
        {cells.answer.map((cell) => {
          const isFixed = fixed.value.includes(cell.name);
          const typed = Object.hasOwn(changes.value, cell.name) ? changes.value[cell.name] : cell.value;
          return [
            search.value && !isText ? (
              <label key={`name ${cell.name}`} title="Whether the search may change it">
                <input
                  type="checkbox"
                  aria-label={`May change ${cell.name}`}
                  checked={!isFixed}
                  onChange={() => {
                    fixed.value = isFixed
                      ? fixed.value.filter((name) => name !== cell.name)
                      : [...fixed.value, cell.name];
                    search.value = { ...search.value, fixed: fixed.value };
                  }}
                />
                <bdi>{cell.name}</bdi>
              </label>
            ) : (
              <bdi key={`name ${cell.name}`} title={cell.name} hidden={isText}>
                {cell.name}
              </bdi>
            ),
            <Field key={cell.name} cell={cell} typed={typed} onChange={(text) => change(cell, text)} />,
          ];
        })}
      </div>
    </>
  );
}

function Verdict({ store, prediction, confidence }: { store: Store } & Pick<Ghost, "prediction" | "confidence">) {
  return (
    <>
      <b>
        <Label labels={store.rows.labels} value={prediction} />
      </b>
      {confidence !== null && ` (${formatShare(confidence)})`}
    </>
  );
}

interface WaysProps {
  store: Store;
  found: Counterfactuals;
  chosen: Changes;
  onChoose: (changes: Changes) => void;
}

/** A click loads one into the cells. */
function Ways({ store, found, chosen, onChoose }: WaysProps) {
  if (!found.ghosts.length) return <p class="featviz-hint">{found.summary}</p>;
  return (
    <div class="featviz-list">
      {found.ghosts.map((ghost, k) => (
        <button
          key={k}
          type="button"
          class="featviz-rule"
          data-picked={chosen === found.changes[k]}
          onClick={() => onChoose(found.changes[k])}
        >
          <span>
            {k + 1}. <bdi>{found.described[k]}</bdi>
          </span>
          <small>
            gets <Verdict store={store} {...ghost} />
          </small>
        </button>
      ))}
      <small>These move the model. They are not causes.</small>
    </div>
  );
}

/** What is being typed is kept apart until it is entered, so that a late answer cannot overwrite it. */
function Field({ cell, typed, onChange }: { cell: Cell; typed: string; onChange: (text: string) => void }) {
  const draft = useSignal<string | null>(null);
  const enter = (event: Event) => {
    const { value } = event.currentTarget as HTMLInputElement;
    draft.value = null;
    if (value !== typed) onChange(value);
  };
  const shared = {
    "aria-label": cell.name,
    "data-changed": typed !== cell.value,
    value: draft.value ?? typed,
    onChange: enter,
  };
  if (cell.levels) {
    return (
      <select {...shared}>
        {[...new Set([...cell.levels, typed, ""])].map((level) => (
          <option key={level} value={level}>
            {level || "(missing)"}
          </option>
        ))}
      </select>
    );
  }
  const onInput = (event: Event) => {
    draft.value = (event.currentTarget as HTMLInputElement).value;
  };
  if (!cell.isText) return <input class="featviz-input" placeholder="(missing)" onInput={onInput} {...shared} />;
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    enter(event);
  };
  return (
    <textarea
      class="featviz-input"
      dir="auto"
      title="Enter runs the model"
      onInput={onInput}
      onKeyDown={onKeyDown}
      {...shared}
    />
  );
}
