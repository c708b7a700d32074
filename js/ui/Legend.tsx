import { useComputed } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { formatCount, formatNumber } from "../geometry/ticks";
import { css, paletteOf, rampColour } from "../render/palette";
import { type Ramp, tally } from "../state/colouring";
import { countOf } from "../state/outcomes";
import { toPositions } from "../state/selection";
import type { Hideable } from "../state/visibility";
import { combineFor } from "./gestures";
import type { ViewProps } from "./view";

export function Legend({ view }: ViewProps) {
  const { store } = view;
  const colouring = store.colouring.value;
  const counts = useComputed(() => {
    const current = store.colouring.value;
    return current.kind === "categories" ? [...tally(current)] : [];
  }).value;
  const palette = paletteOf(colouring, view.theme.value);
  return (
    <section class="featviz-legend" aria-label="Legend">
      <h4>{colouring.title}</h4>
      {colouring.kind === "ramp" ? (
        <ColourBar view={view} ramp={colouring} />
      ) : (
        <div class="featviz-keys">
          {counts.map((count, code) => {
            const name = colouring.names[code] ?? (count ? "none" : null);
            return name === null ? null : (
              <Key key={code} view={view} hides={code} name={name} count={count}>
                <i class="featviz-dot" style={{ background: css(palette[code]) }} />
              </Key>
            );
          })}
        </div>
      )}
      <Marks view={view} />
    </section>
  );
}

function ColourBar({ view, ramp }: ViewProps & { ramp: Ramp }) {
  const stops = Array.from({ length: 17 }, (_, k) => css(rampColour(k / 16, view.theme.value)));
  return (
    <div class="featviz-ramp">
      <i style={{ background: `linear-gradient(to right, ${stops.join()})` }} />
      <span>{formatNumber(ramp.domain[0])}</span>
      <span>{formatNumber(ramp.domain[1])}</span>
    </div>
  );
}

/** What the rings mean. */
function Marks({ view }: ViewProps) {
  const { store } = view;
  const heldOut = useComputed(() => countOf(store.rows.heldOut)).value;
  const wrong = useComputed(() => countOf(store.wrong.value)).value;
  const leftOut = useComputed(() => view.drawn.value?.ringsLeftOut).value;
  if (!heldOut && !wrong) return null;
  return (
    <>
      <div class="featviz-keys featviz-marks">
        {heldOut > 0 && (
          <>
            <Key view={view} hides="train" name="training" count={store.rows.count - heldOut}>
              <i class="featviz-dot" />
            </Key>
            <Key view={view} hides="test" name="held out" count={heldOut}>
              <i class="featviz-dot featviz-ringed" />
            </Key>
          </>
        )}
        {wrong > 0 && (
          <button
            type="button"
            class="featviz-key"
            title="Select the misclassified rows"
            onClick={(event) => store.select(toPositions(store.wrong.value as Uint8Array), combineFor(event))}
          >
            <i class="featviz-dot featviz-ringed featviz-mistaken" />
            <span>misclassified</span>
            <small>{formatCount(wrong)}</small>
          </button>
        )}
      </div>
      <p class="featviz-hint">{leftOut ? "Too many rings to draw: zoom in." : "A ring shows the prediction."}</p>
    </>
  );
}

interface KeyProps extends ViewProps {
  hides: Hideable;
  name: string;
  count: number;
  children: ComponentChildren;
}

function Key({ view, hides, name, count, children }: KeyProps) {
  const { hidden } = view.store;
  const shown = !hidden.value.includes(hides);
  const toggle = () => hidden.set(shown ? [...hidden.value, hides] : hidden.value.filter((other) => other !== hides));
  return (
    <button
      type="button"
      class="featviz-key"
      aria-pressed={shown}
      title={`${shown ? "Hide" : "Show"} ${name}`}
      onClick={toggle}
    >
      {children}
      <span>{name}</span>
      <small>{formatCount(count)}</small>
    </button>
  );
}
