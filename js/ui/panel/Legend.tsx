import { useComputed } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { formatCount, formatNumber } from "../../geometry/ticks";
import { css, paletteOf, rampColour } from "../../render/palette";
import { type Colouring, type Ramp, rowsWithCode, tally } from "../../state/colouring";
import { countOf } from "../../state/outcomes";
import { toPositions } from "../../state/selection";
import type { Hideable } from "../../state/visibility";
import { combineFor } from "../gestures";
import type { View, ViewProps } from "../view";

export function Legend({ view }: ViewProps) {
  const { store } = view;
  const [classes, colouring] = [store.classes.value, store.colouring.value];
  const ownScale = colouring !== classes && (colouring !== store.prediction.value || colouring.kind === "categories");
  return (
    <section class="featviz-legend" aria-label="Legend">
      <Scale view={view} colouring={classes} hides />
      <Marks view={view} />
      {ownScale && <Scale view={view} colouring={colouring} />}
    </section>
  );
}

/** The keys of the classes hide their rows; those of any other categories select them. */
function Scale({ view, colouring, hides }: ViewProps & { colouring: Colouring; hides?: boolean }) {
  const counts = useMemo(() => (colouring.kind === "categories" ? [...tally(colouring)] : []), [colouring]);
  const palette = paletteOf(colouring, view.theme.value);
  const select = (code: number) => (event: MouseEvent) =>
    view.store.select(rowsWithCode(colouring.codes, code), combineFor(event));
  return (
    <>
      <h4>{colouring.title}</h4>
      {colouring.kind === "ramp" ? (
        <ColourBar view={view} ramp={colouring} />
      ) : (
        <div class="featviz-keys">
          {counts.map((count, code) => {
            const name = colouring.names[code] ?? (count ? "none" : null);
            const action = hides ? hiding(view, code) : { verb: "Select", onClick: select(code) };
            return name === null ? null : (
              <Key key={code} name={name} count={count} {...action}>
                <i class="featviz-dot" style={{ background: css(palette[code]) }} />
              </Key>
            );
          })}
        </div>
      )}
    </>
  );
}

function ColourBar({ view, ramp }: ViewProps & { ramp: Ramp }) {
  const stops = Array.from({ length: 17 }, (_, k) => css(rampColour(k / 16, view.theme.value)));
  return (
    <div class="featviz-ramp">
      <i style={{ background: `linear-gradient(to right, ${stops.join()})` }} />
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

/** What the rings mean. */
function Marks({ view }: ViewProps) {
  const { store } = view;
  const heldOut = useComputed(() => countOf(store.rows.heldOut)).value;
  const wrong = useComputed(() => countOf(store.wrong.value)).value;
  const unmatched = useComputed(() => countOf(store.unmatched.value)).value;
  const leftOut = useComputed(() => view.drawn.value?.ringsLeftOut).value;
  if (!heldOut && !wrong && !unmatched) return null;
  return (
    <>
      <div class="featviz-keys featviz-marks">
        {heldOut > 0 && (
          <>
            <Key {...hiding(view, "train")} name="training" count={store.rows.count - heldOut}>
              <i class="featviz-dot" />
            </Key>
            <Key {...hiding(view, "test")} name="held out" count={heldOut}>
              <i class="featviz-dot featviz-ringed" />
            </Key>
          </>
        )}
        {unmatched > 0 && (
          <Key
            name={store.frame.value.slice ? "off the slice" : "third class"}
            count={unmatched}
            verb={store.frame.value.slice ? "Select rows" : "Select rows predicted as a"}
            onClick={(event) => store.select(toPositions(store.unmatched.value as Uint8Array), combineFor(event))}
          >
            <i class="featviz-dot featviz-ringed featviz-hollow" />
          </Key>
        )}
        {wrong > 0 && (
          <Key
            name="misclassified"
            count={wrong}
            verb="Select"
            onClick={(event) => store.select(toPositions(store.wrong.value as Uint8Array), combineFor(event))}
          >
            <i class="featviz-dot featviz-ringed featviz-mistaken" />
          </Key>
        )}
      </div>
      <p class="featviz-hint">{leftOut ? "Too many rings to draw: zoom in." : "A ring shows the prediction."}</p>
    </>
  );
}

function hiding({ store: { hidden } }: View, what: Hideable) {
  const shown = !hidden.value.includes(what);
  const onClick = () => hidden.set(shown ? [...hidden.value, what] : hidden.value.filter((other) => other !== what));
  return { verb: shown ? "Hide" : "Show", shown, onClick };
}

interface KeyProps {
  name: string;
  count: number;
  verb: string;
  shown?: boolean;
  onClick: (event: MouseEvent) => void;
  children: ComponentChildren;
}

function Key({ name, count, verb, shown, onClick, children }: KeyProps) {
  return (
    <button type="button" class="featviz-key" aria-pressed={shown} title={`${verb} ${name}`} onClick={onClick}>
      {children}
      <span>{name}</span>
      <small>{formatCount(count)}</small>
    </button>
  );
}
