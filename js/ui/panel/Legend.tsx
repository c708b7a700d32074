/** What the legend says. featviz_widget/_io/pictures/legend.py uses the same words. */

import { useComputed } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { distinctNames, formatCount, formatNumber } from "../../geometry/ticks";
import { VALUE_ALPHA } from "../../render/canvas";
import { css, mix, pale, paletteOf, rampColour } from "../../render/palette";
import { type Colouring, countCodes, legendTitle, type Ramp, rowsWithCode } from "../../state/colouring";
import { countOf } from "../../state/outcomes";
import { toPositions } from "../../state/selection";
import type { Hideable } from "../../state/visibility";
import { combineFor } from "../gestures";
import type { View, ViewProps } from "../view";

const MANY = 12;

export function Legend({ view }: ViewProps) {
  const { store } = view;
  const colouring = store.colouring.value;
  // A ramp that colours no point by its target still colours the background and the rings.
  const classes = store.classes.value;
  const first = classes.kind === "ramp" && colouring !== classes ? store.prediction.value : classes;
  return (
    <section class="featviz-legend" aria-label="Legend">
      {(store.predicts.value || colouring === first || (store.label && first.kind === "categories")) && (
        <Scale view={view} colouring={first} hides={first.kind === "categories"} />
      )}
      <AnotherClass view={view} />
      <RingEntries view={view} />
      {colouring !== first && <Scale view={view} colouring={colouring} />}
    </section>
  );
}

/** The entries of the classes hide their rows; any others select them. */
function Scale({ view, colouring, hides }: ViewProps & { colouring: Colouring; hides?: boolean }) {
  const counted = view.store.counted.value;
  const counts = useMemo(() => [...countCodes(colouring, counted)], [colouring, counted]);
  const palette = paletteOf(colouring, view.theme.value);
  const names = colouring.kind === "categories" ? colouring.names : [];
  const short = distinctNames(names);
  const listed = colouring.kind === "categories" && colouring.slots && new Set(shownClasses(view));
  const isBehind = colouring.kind === "ramp" && colouring !== view.store.colouring.value;
  const missing = colouring.title === "label" ? "no label" : "no value";
  const select = (code: number) => (event: MouseEvent) =>
    view.store.select(rowsWithCode(colouring.codes, code), combineFor(event));
  const entries = counts.flatMap((count, code) => {
    const name = names[code] ?? (count && code === counts.length - 1 && !isBehind ? missing : null);
    const action = hides ? toggleHidden(view, code) : { verb: "Select", onClick: select(code) };
    if (name === null || (listed && !count && !listed.has(code))) return [];
    return (
      <LegendEntry key={code} name={name} short={short[code]} count={count} {...action}>
        <i class="featviz-dot" style={{ background: css(palette[code]) }} />
      </LegendEntry>
    );
  });
  const named = entries.length - +(counts[names.length] > 0); // the last entry may be of the rows with no class
  return (
    <>
      <h4>
        {legendTitle(colouring, view.store.prediction.value)}
        {named > MANY && (
          <span class="featviz-hint"> · {formatCount(named)} in all; scroll, or type one into Find</span>
        )}
      </h4>
      {colouring.kind === "ramp" && <ColourBar view={view} ramp={colouring} />}
      {entries.length > 0 && (
        <div class="featviz-keys" data-many={named > MANY}>
          {entries}
        </div>
      )}
    </>
  );
}

/** Those that may colour a ring or the background, even where no row has that label. */
function shownClasses({ store }: View): Iterable<number> {
  const { mode, pair } = store.layout.value;
  if (mode !== "pair") return store.occurring.value;
  const predicted = countCodes(store.prediction.value, store.counted.value);
  return store.occurring.value.filter((code) => predicted[code] || pair?.includes(code));
}

/** What a grey background means. */
function AnotherClass({ view }: ViewProps) {
  const { store } = view;
  const isShown = useComputed(() => {
    const { background } = store.frame.value;
    if (store.dims.value === 3 || !store.classCount) return false;
    if (background.kind === "mesh") return background.runs.includes(-1);
    return background.kind === "lanes" || (background.kind === "regions" && background.classes.includes(-1));
  }).value;
  if (!isShown) return null;
  const theme = view.theme.value;
  return (
    <p class="featviz-swatch">
      <i style={{ background: css(pale(theme.grey, theme)) }} />
      <span>predicted another class</span>
    </p>
  );
}

function ColourBar({ view, ramp }: ViewProps & { ramp: Ramp }) {
  const stops = Array.from({ length: 17 }, (_, k) => rampColour(k / 16, view.theme.value));
  const { paper } = view.theme.value;
  const { classCount, predicts, prediction } = view.store;
  const isBehind =
    !classCount && predicts.value && prediction.value.kind === "ramp" && prediction.value.domain === ramp.domain;
  const strip = (alpha: number) => ({
    background: `linear-gradient(to right, ${stops.map((stop) => css(mix(paper, stop, alpha))).join()})`,
  });
  return (
    <div class="featviz-ramp">
      <i style={strip(1)} />
      {isBehind && <i title="As the background" style={strip(VALUE_ALPHA)} />}
      <span>
        {ramp.clipped && "≤ "}
        {formatNumber(ramp.domain[0])}
      </span>
      <span>
        {ramp.clipped && "≥ "}
        {formatNumber(ramp.domain[1])}
      </span>
    </div>
  );
}

/** The split, and what the marks mean. */
function RingEntries({ view }: ViewProps) {
  const { store } = view;
  const heldOut = useComputed(() => countOf(store.rows.heldOut, store.counted.value)).value;
  const wrong = useComputed(() => countOf(store.wrong.value, store.counted.value)).value;
  const unmatched = useComputed(() => countOf(store.unmatched.value)).value;
  const ringsOmitted = useComputed(() => view.drawn.value?.ringsOmitted).value;
  const dropped = useComputed(() => countOf(store.edits.dropped.value)).value;
  const { count, firstAdded } = store.rows;
  if (!heldOut && !wrong && !unmatched && !dropped) return null;
  return (
    <>
      {heldOut > 0 && <Split view={view} heldOut={heldOut} />}
      <div class="featviz-keys featviz-marks">
        {firstAdded !== null && (
          <LegendEntry
            name="added"
            count={count - firstAdded}
            verb="Select the rows that were"
            onClick={(event) => store.select(toPositions(new Uint8Array(count).fill(1, firstAdded)), combineFor(event))}
          >
            <i class="featviz-dot" />
          </LegendEntry>
        )}
        {unmatched > 0 && (
          <LegendEntry
            name={store.rows.boundary ? "off the slice" : "third class"}
            count={unmatched}
            verb={store.rows.boundary ? "Select rows" : "Select rows predicted as a"}
            onClick={(event) => store.select(toPositions(store.unmatched.value as Uint8Array), combineFor(event))}
          >
            <i class="featviz-dot featviz-hollow" />
          </LegendEntry>
        )}
        {wrong > 0 && !view.probe.value && (
          <LegendEntry
            name="misclassified"
            count={wrong}
            verb="A ring shows the prediction. Select"
            onClick={(event) => {
              const mask = store.wrong.value as Uint8Array;
              store.select(store.counted.value?.filter((row) => mask[row]) ?? toPositions(mask), combineFor(event));
            }}
          >
            <i class="featviz-dot featviz-ringed featviz-mistaken" />
          </LegendEntry>
        )}
        {wrong > 0 && !view.probe.value && !dropped && !unmatched && firstAdded === null && (
          <span class="featviz-hint">ring: its prediction</span>
        )}
        {dropped > 0 && (
          <LegendEntry
            name="dropped"
            count={dropped}
            verb={store.showsDropped.value ? "Hide" : "Show"}
            shown={store.showsDropped.value}
            onClick={() => {
              store.showsDropped.value = !store.showsDropped.value;
            }}
          >
            <i class="featviz-dot featviz-hollow" />
          </LegendEntry>
        )}
      </div>
      {ringsOmitted && <p class="featviz-hint">Too many rings to draw: zoom in.</p>}
    </>
  );
}

/** A switch between all rows and each side of the split. */
function Split({ view: { store }, heldOut }: ViewProps & { heldOut: number }) {
  const { hidden, rows, counted } = store;
  const sides: [name: string, count: number, hides: Hideable[]][] = [
    ["All", 0, []],
    ["Training", (counted.value?.length ?? rows.count) - heldOut, ["test"]],
    ["Held out", heldOut, ["train"]],
  ];
  const classes = hidden.value.filter((each) => typeof each === "number");
  const current = hidden.value.find((each) => typeof each === "string");
  return (
    <fieldset class="featviz-segments featviz-split" aria-label="Rows shown">
      {sides.map(([name, count, hides]) => (
        <button
          key={name}
          type="button"
          aria-pressed={hides[0] === current}
          onClick={() => hidden.set([...classes, ...hides])}
        >
          {name} {count > 0 && <small>{formatCount(count)}</small>}
        </button>
      ))}
    </fieldset>
  );
}

function toggleHidden({ store: { hidden } }: View, what: Hideable) {
  const shown = !hidden.value.includes(what);
  const onClick = () => hidden.set(shown ? [...hidden.value, what] : hidden.value.filter((other) => other !== what));
  return { verb: shown ? "Hide" : "Show", shown, onClick };
}

interface LegendEntryProps {
  name: string;
  short?: string;
  count: number;
  verb: string;
  shown?: boolean;
  onClick: (event: MouseEvent) => void;
  children: ComponentChildren;
}

function LegendEntry({ name, short, count, verb, shown, onClick, children }: LegendEntryProps) {
  return (
    <button type="button" class="featviz-key" aria-pressed={shown} title={`${verb} ${name}`} onClick={onClick}>
      {children}
      <span dir="auto">{short ?? name}</span>
      {count > 0 && <small>{formatCount(count)}</small>}
    </button>
  );
}
