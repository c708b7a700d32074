import { cellsInView } from "../geometry/cells";
import { placeNames } from "../geometry/names";
import { distinctNames, formatCount, shorten } from "../geometry/ticks";
import type { ClassNames } from "../protocol";
import { countOf } from "../state/outcomes";
import type { View, ViewProps } from "./view";

const MOST_LETTERS = 24;
const FEW_CLASSES = 12;
const ruler = new OffscreenCanvas(1, 1).getContext("2d") as OffscreenCanvasRenderingContext2D;

export function textWidth(text: string, font: string): number {
  ruler.font = font;
  return ruler.measureText(text).width;
}

/** With one class's names ahead of the others, so that they find room. */
function withFirst({ classes, x, y }: ClassNames, first: number | null) {
  const order = [...classes.keys()].sort((a, b) => +(classes[b] === first) - +(classes[a] === first));
  return { classes: order.map((k) => classes[k]), x: order.map((k) => x[k]), y: order.map((k) => y[k]) };
}

/** The names that fit on the map as it is drawn. */
export function namesOnMap({ store: { rows, hidden, occurring, selectedClass }, drawn }: View) {
  const scene = drawn.value?.scene;
  if (!scene?.names || rows.labels.kind !== "classes") return { font: "", placed: [] };
  const names = distinctNames(rows.labels.names, MOST_LETTERS);
  const size = occurring.value.length > FEW_CLASSES ? 11 : names.every((name) => name.length < 3) ? 17 : 13;
  const font = `600 ${size}px Inter, system-ui, sans-serif`;
  const textOf = (code: number) => shorten(names[code] ?? "", MOST_LETTERS);
  const widthOf = (code: number) => (hidden.value.includes(code) ? 0 : textWidth(textOf(code), font));
  const regions = scene.background.kind === "cells" ? cellsInView(scene.background, scene) : [];
  const placed = placeNames(scene, withFirst(scene.names, selectedClass.value), regions, widthOf, size * 1.25);
  return { font, placed: placed.map((name) => ({ ...name, text: textOf(name.code) })) };
}

/** Each part of a diff in its corner, while that corner of the plot lies in it. */
function namesOfParts({ store, drawn }: View) {
  const scene = drawn.value?.scene;
  const font = "600 12px Inter, system-ui, sans-serif";
  if (!scene) return { font, placed: [] };
  // Only the held-out rows judge the models, so they are counted apart.
  const { heldOut } = store.rows;
  const isMixed = heldOut?.includes(0);
  const placed = (store.parts.value ?? []).flatMap(({ name, right, top, rows }) => {
    const [x, y] = [scene.limits[0][+right], scene.limits[1][+top]];
    const text = `${name} ${formatCount(rows.length)}${isMixed ? ` (${formatCount(countOf(heldOut, rows))} held out)` : ""}`;
    const inset = 7 + textWidth(text, font) / 2;
    const isInside = scene.diff?.diagonal ? y > x === top : x > 0 === right && y > 0 === top;
    return isInside
      ? { text, part: name, x: right ? scene.width - inset : inset, y: top ? 13 : scene.height - 13 }
      : [];
  });
  return { font, placed };
}

export function Names({ view }: ViewProps) {
  const { font, placed } = view.store.parts.value ? namesOfParts(view) : namesOnMap(view);
  if (!placed.length) return null;
  return (
    <svg class="featviz-names" aria-hidden="true" style={{ font }}>
      {placed.map(({ text, x, y, ...name }, k) => (
        <text key={k} x={x} y={y} data-part={"part" in name ? name.part : undefined}>
          {text}
        </text>
      ))}
    </svg>
  );
}
