import { useComputed } from "@preact/signals";
import type { Store } from "../state/store";
import { Find } from "./Find";
import { canResetView, resetView } from "./gestures";
import { IconButton } from "./IconButton";
import { COMMAND_KEY } from "./keyboard";
import { Dimensions, Layouts } from "./Layouts";
import { MenuItem, More } from "./More";
import { Planes } from "./Planes";
import { savePng } from "./savePng";
import type { Tool, View, ViewProps } from "./view";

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

export function Toolbar({ view, views, names }: ViewProps & { views: View[]; names?: string[] }) {
  const { store } = view;
  const { isMap, regions } = store.layout.value;
  const [toUndo, toRedo] = [store.history.toUndo.value, store.history.toRedo.value];
  const isMoved = useComputed(() => canResetView(view)).value;
  return (
    <div class="featviz-toolbar">
      {store.rows.boundary ? store.live && <Planes view={view} /> : <Layouts view={view} />}
      <ColourChooser view={view} />
      {store.live && <Find view={view} />}
      <div class="featviz-tools">
        <IconButton
          name="Reset view"
          hint="Fit all the points (0)."
          icon="M1.5 8 8 2.2 14.5 8M3.5 6.5v7h3.2V10h2.6v3.5h3.2v-7"
          idle={!isMoved}
          onClick={() => resetView(view)}
        />
        <fieldset class="featviz-segments" aria-label="Tool">
          {TOOLS.filter(([tool]) => tool !== "orbit" || store.dims.value === 3).map(([tool, name, hint, icon]) => (
            <IconButton
              key={tool}
              name={name}
              hint={hint}
              icon={icon}
              pressed={view.tool.value === tool}
              onClick={() => {
                view.chosenTool.value = tool;
              }}
            />
          ))}
        </fieldset>
        <IconButton
          name="Undo"
          hint={toUndo && `Take back the ${toUndo.name} (${COMMAND_KEY}+Z).`}
          icon="M5.5 3 2.5 6l3 3m-3-3h7.3a3.5 3.5 0 0 1 0 7H7"
          disabled={!toUndo}
          onClick={() => store.history.undo()}
        />
        <IconButton
          name="Redo"
          hint={toRedo && `Make the ${toRedo.name} again (${COMMAND_KEY}+Shift+Z).`}
          icon="m10.5 3 3 3-3 3m3-3H6.2a3.5 3.5 0 0 0 0 7H9"
          idle={!toRedo}
          onClick={() => store.history.redo()}
        />
        <More>
          {!store.rows.boundary && <Dimensions view={view} />}
          {store.live && isMap && regions !== null && (
            <MenuItem
              name="Regions"
              hint="Hold each point inside the region of its predicted class"
              pressed={regions}
              onClick={() => store.setLayout({ regions: !regions })}
            />
          )}
          {store.layout.value.topics !== null && (store.live || store.rows.topics) && (
            <MenuItem
              name="Topics"
              hint="Name the groups of rows that are alike"
              pressed={store.topics.shown.value}
              onClick={() => store.topics.show(!store.topics.shown.value)}
            />
          )}
          {store.rows.boundary && (
            <MenuItem
              name="Fade"
              hint="Fade the background where no training row is near"
              pressed={store.fade.value}
              onClick={() => store.fade.set(!store.fade.value)}
            />
          )}
          {store.rows.previewKind === "image" && (
            <MenuItem
              name="Thumbnails"
              hint="Show the images round the border of each class"
              pressed={store.thumbnails.value}
              onClick={() => store.thumbnails.set(!store.thumbnails.value)}
            />
          )}
          {store.timeline.epochs.value.length > 1 && !store.rows.boundary && (
            <MenuItem
              name="Trails"
              hint="Lines to where the selected rows were before"
              pressed={view.showsTrails.value}
              onClick={() => {
                view.showsTrails.value = !view.showsTrails.value;
              }}
            />
          )}
          {store.added.value && (
            <MenuItem
              name="Fade old rows"
              hint="Let the added rows stand out"
              pressed={view.fadesOld.value}
              onClick={() => {
                view.fadesOld.value = !view.fadesOld.value;
              }}
            />
          )}
          <MenuItem
            name="Save PNG"
            hint="The plot, with its key"
            onClick={(event) => savePng(event.currentTarget as Element, views, names)}
          />
        </More>
      </div>
    </div>
  );
}

function ColourChooser({ view: { store, shared } }: ViewProps) {
  const { tag, confidence } = store.timeline.frame.value;
  const hasConfidence = tag ? confidence : store.predicted.value;
  const predicts = store.predicts.value;
  const own = [
    store.label && "label",
    predicts && "prediction",
    predicts && store.label && "error",
    hasConfidence && "confidence",
  ];
  const choices = [
    ...(store.label || predicts ? [] : [["label", "nothing"]]),
    ...own.flatMap((key) => (key ? [[key, key === "label" && !store.classCount ? "target" : key]] : [])),
    ...store.colourChoices.value.filter(([key]) => store.label || key !== "label_issues"),
  ];
  const key = store.colourBy.value;
  return (
    <label class="featviz-field">
      Colour
      <select
        aria-label="Colour by"
        value={key === "label" && !store.label && predicts ? "prediction" : key}
        onChange={({ currentTarget: { value } }) => {
          const offers = (other: Store) =>
            own.includes(value)
              ? other.predicts.value || value === "label"
              : other.colourChoices.value.some(([key]) => key === value);
          for (const each of shared.stores) if (each === store || offers(each)) each.colourBy.set(value);
        }}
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
