/** A row in full: its picture at its own size, all of its text, every column, and what the model used. */

import { useSignal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { formatCount, formatNumber, formatShare } from "../../geometry/ticks";
import type { Attribution } from "../../protocol";
import { cellsOf as labelCells } from "../../state/edits";
import { cellsOf, Fields, formatCell, PreviewImage, Text } from "../Preview";
import { fieldsOf } from "../Tooltip";
import type { ViewProps } from "../view";
import { MoreBelow } from "./MoreBelow";
import { Progress, useQuestion } from "./question";
import { Label } from "./Relabel";
import { WhatIf } from "./WhatIf";

export function WholeRow({ view, row, mayTry = false }: ViewProps & { row: number; mayTry?: boolean }) {
  const { store } = view;
  const whole = store.wholeRows.get(row);
  const [previews, index] = (!whole && store.previews.get(row)) || [null, 0];
  const attributes = store.live && store.layout.value.attributes;
  const { teaches, embedsText } = store.layout.value;
  // The numbers of an embedding are nothing that a person would change.
  const hasCells = teaches ? embedsText : store.rows.previewKind !== "image";
  const tries = mayTry && hasCells && store.live && store.layout.value.tries && store.timeline.following.value;
  const isTrying = tries && view.trying.value;
  const asks = attributes && view.attributing.value && !isTrying;
  const question = useQuestion<Attribution>();
  useLayoutEffect(() => question.track(asks ? store.kernel.ask("attribution", { row }) : null), [asks, row]);
  // A refusal is said once, and not for every row after it.
  useLayoutEffect(
    () => () => {
      if (question.error) view.attributing.value = false;
    },
    [question.error],
  );
  const used = question.answer;
  const alt = `Row ${store.position(row)}`;
  const text = whole?.text ?? (previews?.kind === "text" ? previews.texts[index] : null);
  const cells = whole?.fields.map(([name, cell]): [string, string] => [name, formatCell(cell)]);
  const more = whole?.more ?? (previews?.kind === "table" ? previews.more : 0);
  const given = store.edits.given.value;
  const was = labelCells(given)[row];
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, by keys too
    <section class="featviz-scroll featviz-whole" aria-label={`${alt} in full`} tabIndex={0}>
      <div class="featviz-line">
        <p>
          <b>{alt}</b> {store.rows.heldOut?.[row] ? <span class="featviz-tag">held out</span> : null}
          {store.edits.dropped.value?.[row] ? <span class="featviz-tag featviz-bad">dropped</span> : null}
          {!Object.is(was, labelCells(store.rows.labels)[row]) && (
            <span class="featviz-tag">
              was <Label labels={given} value={was} />
            </span>
          )}
        </p>
        {tries && (
          <button
            type="button"
            class="featviz-link"
            aria-pressed={isTrying}
            onClick={() => {
              view.trying.value = !isTrying;
            }}
          >
            What if
          </button>
        )}
        {attributes && (
          <button
            type="button"
            class="featviz-link"
            aria-pressed={asks}
            onClick={() => {
              view.attributing.value = !asks;
              view.trying.value = false;
            }}
          >
            What the model used
          </button>
        )}
      </div>
      <Progress of={question} />
      {isTrying ? (
        <WhatIf view={view} row={row} />
      ) : (
        <>
          {whole?.image && <Picture source={whole.image} alt={alt} used={used} />}
          {previews?.kind === "image" && (
            <div class="featviz-picture">
              <PreviewImage images={previews} index={index} alt={alt} />
            </div>
          )}
          {text !== null && (
            <p class="featviz-prose" dir="auto">
              {used?.words ? <Words words={used.words} /> : <Text store={store} text={text} />}
            </p>
          )}
          {used?.heat && !whole?.image && <PreviewImage images={used.heat} index={0} alt="Heat map" />}
          {used?.bars && <Bars bars={used.bars} />}
          {used && <Method used={used} />}
          <Fields fields={fieldsOf(store, row)} />
          {whole?.tokens && (
            <>
              <h4>What it would really say next</h4>
              <Fields fields={whole.tokens.map(([token, chance]) => [JSON.stringify(token), formatShare(chance)])} />
            </>
          )}
          <Fields fields={cells ?? (previews?.kind === "table" ? cellsOf(previews, index) : [])} />
          {more > 0 && <p class="featviz-hint">And {formatCount(more)} more columns.</p>}
          {whole === undefined && <p class="featviz-hint featviz-waiting">A preview, until the kernel is free.</p>}
        </>
      )}
      <MoreBelow />
    </section>
  );
}

function Method({ used }: { used: Attribution }) {
  return (
    <p class="featviz-hint">
      Red is for <bdi>{used.of}</bdi>, and blue against. {used.isEstimate ? "Estimated by" : "By"} {used.method}
      {Math.abs(used.gap) > 1e-5 ? `, with a gap of ${formatNumber(used.gap)}.` : "."}
    </p>
  );
}

/** What the model used in several rows, on average. It is asked for afresh for each selection. */
export function GroupReasons({ view: { store }, rows }: ViewProps & { rows: Uint32Array }) {
  const question = useQuestion<Attribution>();
  useLayoutEffect(() => question.track(null), [rows]);
  const used = question.answer;
  if (!store.live || !store.layout.value.attributes) return null;
  return (
    <div class={used ? "featviz-scroll featviz-reasons" : undefined}>
      <div class="featviz-line">
        <button
          type="button"
          class="featviz-link"
          aria-pressed={!!used}
          onClick={() => question.track(used ? null : store.kernel.ask("attribution", {}, rows))}
        >
          What the model used
        </button>
      </div>
      <Progress of={question} />
      {used?.heat && <PreviewImage images={used.heat} index={0} alt="Heat map" />}
      {used?.bars && <Bars bars={used.bars} />}
      {used && <Method used={used} />}
      {used && <small>The mean of {used.scope}.</small>}
    </div>
  );
}

/** Fitted to the panel. A click shows a larger one pixel for pixel. */
function Picture({ source, alt, used }: { source: string; alt: string; used: Attribution | null }) {
  const size = useSignal([0, 0]);
  const fitted = useSignal(true);
  const [width, height] = size.value;
  const isLarge = Math.max(width, height) > 180;
  return (
    <>
      <div class="featviz-picture" data-fitted={fitted.value} data-coarse={width < 64}>
        <img
          src={source}
          alt={alt}
          onLoad={({ currentTarget }) => {
            size.value = [currentTarget.naturalWidth, currentTarget.naturalHeight];
          }}
        />
        {used?.heat && fitted.value && (
          <div>
            <img src={source} alt="" />
            <PreviewImage class="featviz-heat" images={used.heat} index={0} alt="Heat map" />
          </div>
        )}
      </div>
      {isLarge && (
        <button
          type="button"
          class="featviz-link"
          onClick={() => {
            fitted.value = !fitted.value;
          }}
        >
          {fitted.value ? `Show at ${width} × ${height}` : "Fit to the panel"}
        </button>
      )}
    </>
  );
}

function tint(value: number, share: number): string {
  return `color-mix(in srgb, var(--${value > 0 ? "bad" : "accent"}) ${Math.round(share)}%, transparent)`;
}

function largest(values: [string, number][]): number {
  return values.reduce((most, [, value]) => Math.max(most, Math.abs(value)), 1e-30);
}

function Words({ words }: { words: [string, number][] }) {
  const most = largest(words);
  return words.map(([piece, value], k) =>
    value ? (
      <mark key={k} title={formatNumber(value)} style={{ background: tint(value, (45 * Math.abs(value)) / most) }}>
        {piece}
      </mark>
    ) : (
      piece
    ),
  );
}

function Bars({ bars }: { bars: [string, number][] }) {
  const most = largest(bars);
  return (
    <div class="featviz-bars">
      {bars.map(([name, value], k) => [
        <bdi key={`name ${k}`} title={name}>
          {name}
        </bdi>,
        <i key={`bar ${k}`} style={{ width: `${(100 * Math.abs(value)) / most}%`, background: tint(value, 75) }} />,
        <small key={`value ${k}`}>{formatNumber(Number(value.toPrecision(2)))}</small>,
      ])}
    </div>
  );
}
