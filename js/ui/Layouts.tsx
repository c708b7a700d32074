/** The controls for what is drawn: dimensions, mode, pair and output. */

import { batch } from "@preact/signals";
import { camerasAlong } from "../geometry/camera";
import { distinctNames } from "../geometry/ticks";
import { MapControls } from "./MapControls";
import { MenuItem } from "./More";
import { useOffers } from "./offers";
import type { ViewProps } from "./view";

const FOUND_LANES = 5;

export function Dimensions({ view }: ViewProps) {
  const { store } = view;
  const dims = store.dims.value;
  const choose = (next: 2 | 3) => () => {
    if (next === dims) return;
    // Four classes have a plane only in 3D, so the kernel may have to change the mode, or to send the third axis.
    if (
      store.live &&
      (store.layout.value.modes.some(({ dims }) => !dims.includes(2)) || store.frame.value.columns.length < 3)
    )
      store.setLayout({ dims: next });
    else {
      batch(() => {
        store.zoom.set(null);
        store.chosenDims.set(next);
      });
    }
  };
  const lookAlong = () => {
    const { background, bounds } = store.frame.value;
    const cameras = background.kind === "regions" ? camerasAlong(background, bounds) : [];
    const current = cameras.findIndex((camera) => camera.join() === store.camera.value.join());
    store.camera.set(cameras[(current + 1) % cameras.length] ?? [0, 0]);
  };
  const fixed = !store.possibleDims.value.includes(3) || (!store.live && store.possibleDims.value.length === 1);
  return (
    <>
      {!fixed && (
        <fieldset class="featviz-segments" aria-label="Dimensions">
          {([2, 3] as const).map((count) => (
            <button key={count} type="button" aria-pressed={dims === count} onClick={choose(count)}>
              {count}D
            </button>
          ))}
        </fieldset>
      )}
      {dims === 3 && store.classCount > 0 && (
        <MenuItem name="Along boundary" hint="Look along the boundary, so that it is a line" onClick={lookAlong} />
      )}
    </>
  );
}

export function Layouts({ view }: ViewProps) {
  const { store } = view;
  const { labels, outputs } = store.rows;
  const { mode, modes, pair, output, isMap, embedding } = store.layout.value;
  const names = labels.kind === "classes" ? distinctNames(labels.names) : [];
  const pairChooser = (label: string, side: number, pair: number[]) => {
    const codes = store.occurring.value.filter((code) => labels.kind === "classes" && code < labels.modelCount);
    const choose = (choice: number) => {
      const next = pair.with(side, codes[choice]);
      store.setLayout({ mode, pair: next[0] === next[1] ? pair.toReversed() : next });
    };
    return (
      <Chooser
        label={label}
        names={codes.map((code) => names[code])}
        value={codes.indexOf(pair[side])}
        onChoose={choose}
      />
    );
  };
  return (
    <>
      {store.live && outputs.length > 1 && (
        <Chooser label="Output" names={outputs} value={output} onChoose={(output) => store.setLayout({ output })} />
      )}
      {store.live && modes.length > 1 && (
        <fieldset class="featviz-segments" aria-label="Mode">
          {modes.map(({ mode: key, label, hint }) => (
            <button
              key={key}
              type="button"
              title={hint}
              aria-pressed={mode === key}
              onClick={() => store.setLayout({ mode: key })}
            >
              {label}
            </button>
          ))}
        </fieldset>
      )}
      {store.live && pair && pairChooser("Class", 0, pair)}
      {store.live && pair && pairChooser("against", 1, pair)}
      {/* Off the map, the analyses still read a layer that was chosen on it. */}
      {store.live && (isMap || embedding !== null) && <MapControls key={output} view={view} />}
      {view.scrollsLanes.value && <LaneSearch view={view} names={view.laneNames.value ?? []} />}
    </>
  );
}

interface ChooserProps {
  label: string;
  names: string[];
  value: number;
  onChoose: (value: number) => void;
}

export function Chooser({ label, names, value, onChoose }: ChooserProps) {
  return (
    <label class="featviz-field">
      {label}
      <select
        aria-label={label}
        title={names[value]}
        value={value}
        onChange={(event) => onChoose(Number(event.currentTarget.value))}
      >
        {names.map((name, code) => (
          <option key={code} value={code}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
}

function LaneSearch({ view: { store, foundLane }, names }: ViewProps & { names: string[] }) {
  const [list, datalist] = useOffers(names);
  const find = (field: HTMLInputElement) => {
    const text = field.value.trim().toLowerCase();
    const lower = names.map((name) => name.toLowerCase());
    const lane = lower.includes(text) ? lower.indexOf(text) : lower.findIndex((name) => name.includes(text));
    field.setAttribute("aria-invalid", String(lane < 0));
    foundLane.value = text && lane >= 0 ? lane : null;
    if (text && lane >= 0)
      store.zoom.set([store.limits.value[0], [-lane - FOUND_LANES - 0.5, -lane + FOUND_LANES + 0.5]]);
  };
  return (
    <>
      <input
        class="featviz-input"
        type="search"
        list={list}
        aria-label="Find a class"
        placeholder="Find a class"
        onInput={(event) => find(event.currentTarget)}
      />
      {datalist}
    </>
  );
}
