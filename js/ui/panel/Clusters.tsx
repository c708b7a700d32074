import { useRef } from "preact/hooks";
import { formatNumber, formatRows, formatShare } from "../../geometry/ticks";
import type { Clusters as Clustering } from "../../protocol";
import { css, otherColour } from "../../render/palette";
import { rowsWithCode } from "../../state/colouring";
import type { Store } from "../../state/store";
import { combineFor } from "../gestures";
import { Preview } from "../Preview";
import type { TabProps } from "../view";
import { Progress, useQuestion } from "./question";
import { About, Scope } from "./Scope";

export function Clusters({ view, open }: TabProps) {
  const { store } = view;
  const question = useQuestion<Clustering>();
  const field = useRef<HTMLInputElement>(null);
  const scope = useRef<Uint32Array | undefined>(undefined);
  const ask = (within?: Uint32Array) => {
    scope.current = within;
    question.track(store.kernel.ask("clusters", { count: field.current?.valueAsNumber || null }, within));
  };
  const found = question.answer;
  // A table's cells say nothing without their columns, and a cluster's name has those that matter.
  const hasExamples = store.rows.previewKind !== "table";
  const heading = `${store.predicts.value ? "Worst" : "Largest"} first${hasExamples ? ", with a typical row" : ""}`;
  const selectNoise = (event: MouseEvent) => {
    const [rows, within] = [rowsWithCode(found?.codes ?? new Uint8Array(), found?.table.length ?? 0), scope.current];
    const inScope = within && new Set(within);
    view.pick(inScope ? rows.filter((row) => inScope.has(row)) : rows, combineFor(event));
  };
  return (
    <>
      <Scope view={view} open={open} answer={question.answer} ask={ask}>
        <input
          ref={field}
          class="featviz-input"
          type="number"
          min={1}
          placeholder="How many?"
          title="How many clusters; empty to find out"
          aria-label="Number of clusters"
          onChange={() => ask(scope.current)}
        />
      </Scope>
      <Progress of={question} />
      {found && (
        <>
          <div class="featviz-line">
            <h4>{found.table.length ? heading : "No dense groups. Try a count."}</h4>
            <button type="button" class="featviz-link" onClick={() => store.colourBy.set("cluster")}>
              Colour
            </button>
          </div>
          <div class="featviz-scroll featviz-list">
            {found.table.map(({ name, size, mix, error, typical }, code) => (
              <button
                key={code}
                type="button"
                class="featviz-cluster"
                onClick={(event) => view.pick(rowsWithCode(found.codes, code), combineFor(event))}
              >
                <span class="featviz-line">
                  <span>
                    {store.colourBy.value === "cluster" && (
                      <i class="featviz-dot" style={{ background: css(otherColour(code, view.theme.value)) }} />
                    )}{" "}
                    <b>Cluster {code}</b> · {formatRows(size)}
                  </span>
                  <span class={error ? "featviz-bad" : "featviz-hint"}>{formatError(store, error)}</span>
                </span>
                <small
                  title={mix.map(([label, count]) => `${formatShare(count / size)} ${label}`).join(", ")}
                  dir="auto"
                >
                  {name}
                </small>
                {hasExamples && <Preview store={store} row={typical} />}
              </button>
            ))}
          </div>
          {found.noise && (
            <button type="button" class="featviz-line" title="A count places them all" onClick={selectNoise}>
              <span>In no cluster · {formatRows(found.noise.size)}</span>
              <span class={found.noise.error ? "featviz-bad" : "featviz-hint"}>
                {formatError(store, found.noise.error)}
              </span>
            </button>
          )}
        </>
      )}
      <About of={question} />
    </>
  );
}

export function formatError(store: Store, error: number | null): string {
  if (error === null) return store.predicts.value ? (store.rows.heldOut ? "none to score" : "no labels") : "";
  return store.rows.labels.kind === "classes" ? `${formatShare(error)} wrong` : `error ${formatNumber(error)}`;
}
