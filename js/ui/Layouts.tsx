/** The controls for what is drawn: dimensions, mode, pair and output. */

import { batch } from "@preact/signals";
import { useId } from "preact/hooks";
import { camerasAlong } from "../geometry/camera";
import type { Mode } from "../state/types";
import { COMMAND_KEY } from "./keyboard";
import type { ViewProps } from "./view";

const MODES: [Mode, string, string][] = [
  ["plane", "Plane", "Every class at once, with exact regions"],
  ["lanes", "Lanes", "A lane for each class: right or wrong, and by how much"],
  ["pair", "Pair", "The rows of two classes"],
  ["rest", "Rest", "Two classes against all the others"],
];
const FOUND_LANES = 5;

export function Dimensions({ view }: ViewProps) {
  const { store } = view;
  const dims = store.dims.value;
  const choose = (next: 2 | 3) => () => {
    if (next === dims) return;
    // Four classes have a plane only in 3D, so the kernel may have to change the mode, or to send the third axis.
    if (store.live && (store.classCount === 4 || store.frame.value.columns.length < 3)) store.setLayout({ dims: next });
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
  const fixed = !store.live && store.classCount === 4 && store.layout.value.mode === "plane";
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
      {dims === 3 && (
        <button
          type="button"
          class="featviz-button"
          title="Look along the boundary, so that it is a line"
          onClick={lookAlong}
        >
          Along boundary
        </button>
      )}
    </>
  );
}

export function Layouts({ view }: ViewProps) {
  const { store } = view;
  const { labels, outputs } = store.rows;
  const { mode, pair, output } = store.layout.value;
  const names = labels.kind === "classes" ? labels.names : [];
  if (!view.scrollsLanes.value && (!store.live || (names.length < 3 && outputs.length < 2))) return null;
  const choosePair = (side: number) => (code: number) => {
    const next = [...(pair as number[])];
    next[side] = code;
    if (next[0] === next[1]) next[1 - side] = (pair as number[])[side];
    store.setLayout({ mode, pair: next });
  };
  return (
    <div class="featviz-toolbar featviz-layouts">
      {store.live && outputs.length > 1 && (
        <Chooser label="Output" names={outputs} value={output} onChoose={(output) => store.setLayout({ output })} />
      )}
      {store.live && names.length > 2 && (
        <fieldset class="featviz-segments" aria-label="Mode">
          {MODES.filter(([key]) => key !== "plane" || names.length <= 4).map(([key, name, hint]) => (
            <button
              key={key}
              type="button"
              title={hint}
              aria-pressed={mode === key}
              onClick={() => store.setLayout({ mode: key, ...(key === "plane" && names.length === 4 && { dims: 3 }) })}
            >
              {name}
            </button>
          ))}
        </fieldset>
      )}
      {store.live && pair && <Chooser label="Class" names={names} value={pair[0]} onChoose={choosePair(0)} />}
      {store.live && pair && <Chooser label="against" names={names} value={pair[1]} onChoose={choosePair(1)} />}
      {view.scrollsLanes.value && <LaneSearch view={view} names={names} />}
      {store.pendingLayouts.value > 0 && <span class="featviz-hint featviz-waiting">Waiting for the kernel…</span>}
    </div>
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
      <select aria-label={label} value={value} onChange={(event) => onChoose(Number(event.currentTarget.value))}>
        {names.map((name, code) => (
          <option key={code} value={code}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
}

function LaneSearch({ view: { store }, names }: ViewProps & { names: string[] }) {
  const list = `${useId()}-${store.author}`;
  const find = (field: HTMLInputElement) => {
    const text = field.value.trim().toLowerCase();
    const lower = names.map((name) => name.toLowerCase());
    const lane = lower.includes(text) ? lower.indexOf(text) : lower.findIndex((name) => name.includes(text));
    field.setAttribute("aria-invalid", String(lane < 0));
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
      <datalist id={list}>
        {names.map((name, code) => (
          <option key={code} value={name} />
        ))}
      </datalist>
      <span class="featviz-hint">
        Click the plot and scroll to zoom in on the lanes, then move through them; {COMMAND_KEY}-scroll zooms out.
      </span>
    </>
  );
}
