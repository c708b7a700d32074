import { formatCount, formatShare } from "../geometry/ticks";
import type { Frame } from "../state/types";
import { download } from "./download";
import { resetView } from "./gestures";
import { COMMAND_KEY } from "./keyboard";
import { Dimensions } from "./Layouts";
import { renderPng } from "./png";
import type { Tool, ViewProps } from "./view";

const TOOLS: [tool: Tool, name: string, hint: string, icon: string][] = [
  [
    "lasso",
    "Lasso",
    "Draw round points. Shift adds, Alt subtracts.",
    "M4.2 9.8C2.8 9 2 7.9 2 6.6 2 4.3 4.7 2.5 8 2.5s6 1.8 6 4.1-2.7 4.1-6 4.1c-.7 0-1.3-.1-1.9-.2M5 9.2a1.3 1.3 0 1 0 0 2.6 1.3 1.3 0 0 0 0-2.6m0 2.6c.1 1-.4 1.8-1.4 2.2",
  ],
  ["box", "Box", "Drag a rectangle. Shift adds, Alt subtracts.", "M2.5 5.5v-3h3m5 0h3v3m0 5v3h-3m-5 0h-3v-3"],
  [
    "pan",
    "Pan",
    `Drag to move. ${COMMAND_KEY}-drag pans with any tool; click the plot, then scroll, to zoom.`,
    "M8 1.5v13M1.5 8h13M6 3.5l2-2 2 2m-4 9 2 2 2-2M3.5 6l-2 2 2 2m9-4 2 2-2 2",
  ],
  [
    "orbit",
    "Orbit",
    `Drag to turn. ${COMMAND_KEY}-drag and the arrow keys turn with any tool.`,
    "M13.5 8a5.5 5.5 0 1 1-1.7-4M12.2 1.5v2.8H9.4",
  ],
];

const COARSE = "The background is right only to within a cell of its mesh. Each point has the model's own prediction.";

export function Toolbar({ view }: ViewProps) {
  const { store } = view;
  const { scores, caption, slice } = store.frame.value;
  const coarse = coarseTag(store.frame.value);
  const isCoarse = coarse !== null && !store.zoomMesh.sharp.value;
  const tag = isCoarse ? coarse : (slice?.tag ?? "Exact");
  const isExact = !isCoarse && slice?.exact !== false;
  const savePng = async (event: MouseEvent) => {
    const figure = (event.currentTarget as Element).closest(".featviz")?.querySelector<HTMLElement>(".featviz-figure");
    const scene = view.drawn.value?.scene;
    const { timeline, rows } = store;
    const captions = [
      ...(timeline.epochs.value.length > 1 ? [`At ${timeline.unit.value} ${timeline.shown.value.number}.`] : []),
      ...(scores.length ? [scores.map(([name, value]) => `${name} ${formatScore(name, value)}`).join(" · ")] : []),
      ...(scene?.wrong?.includes(1) || scene?.heldOut?.includes(1)
        ? ["A ring marks a held-out or misclassified row, in the colour of its prediction."]
        : []),
      ...(isExact ? [] : [`${tag}. ${caption}`]),
      ...(rows.positions ? [`A sample of ${formatCount(rows.count)} rows.`] : []),
    ];
    if (figure && scene) download("featviz.png", await renderPng(figure, scene, captions));
  };
  return (
    <div class="featviz-toolbar">
      <fieldset class="featviz-segments" aria-label="Tool">
        {TOOLS.filter(([tool]) => tool !== "orbit" || store.dims.value === 3).map(([tool, name, hint, icon]) => (
          <button
            key={tool}
            type="button"
            title={hint}
            aria-pressed={view.tool.value === tool}
            onClick={() => {
              view.chosenTool.value = tool;
            }}
          >
            <svg viewBox="0 0 16 16" aria-hidden="true">
              <path d={icon} />
            </svg>
            {name}
          </button>
        ))}
      </fieldset>
      <button type="button" class="featviz-button" title="Fit all the points (0)" onClick={() => resetView(view)}>
        Reset view
      </button>
      {slice ? (
        <button
          type="button"
          class="featviz-button"
          title="Fade the background where no training row is near"
          aria-pressed={store.fade.value}
          onClick={() => store.fade.set(!store.fade.value)}
        >
          Fade
        </button>
      ) : (
        <Dimensions view={view} />
      )}
      <ColourChooser view={view} />
      {store.rows.previewKind === "image" && (
        <button
          type="button"
          class="featviz-button"
          title="Show the images round the border of each class"
          aria-pressed={store.thumbnails.value}
          onClick={() => store.thumbnails.set(!store.thumbnails.value)}
        >
          Thumbnails
        </button>
      )}
      <button type="button" class="featviz-button" title="Save the plot as a picture" onClick={savePng}>
        Save PNG
      </button>
      <p class="featviz-scores">
        <span class="featviz-exactness" data-longest={coarse}>
          <span class={`featviz-tag featviz-${isExact ? "good" : "caution"}`} title={isCoarse ? COARSE : caption}>
            {tag}
          </span>
        </span>
        {scores.map(([name, value]) => (
          <span key={name}>
            {name} <b>{formatScore(name, value)}</b>
          </span>
        ))}
      </p>
    </div>
  );
}

/** The tag of a mesh that no model has drawn for the window in view. */
function coarseTag({ slice, background }: Frame): string | null {
  if (!slice || background.kind !== "mesh") return null;
  const side = formatCount(background.size - 1);
  return `${slice.exact ? "Mesh" : `${slice.tag} · mesh`} of ${side} × ${side} cells`;
}

function formatScore(name: string, value: number): string {
  return name.endsWith("R²") ? (value ?? Number.NEGATIVE_INFINITY).toFixed(3).replace("-", "−") : formatShare(value);
}

function ColourChooser({ view: { store } }: ViewProps) {
  const { slice, confidence } = store.frame.value;
  const hasConfidence = slice ? confidence : store.predicted.value;
  const own = [store.label && "label", "prediction", store.label && "error", hasConfidence && "confidence"];
  const choices = [
    ...own.flatMap((key) => (key ? [[key, key]] : [])),
    ...store.colourChoices.value.filter(([key]) => store.label || key !== "label_issues"),
  ];
  const key = store.colourBy.value;
  return (
    <label class="featviz-field">
      Colour by
      <select
        aria-label="Colour by"
        value={key === "label" && !store.label ? "prediction" : key}
        onChange={(event) => store.colourBy.set(event.currentTarget.value)}
      >
        {choices.map(([value, title]) => (
          <option key={value} value={value}>
            {title}
          </option>
        ))}
      </select>
    </label>
  );
}
