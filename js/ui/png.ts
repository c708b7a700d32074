/** The plot as a PNG: drawn again at twice the size, with the axes and thumbnails where the page has put them. */

import { formatNumber } from "../geometry/ticks";
import { drawBackground } from "../render/background";
import { toCanvas } from "../render/canvas";
import { css, mix, paletteOf, rampColour } from "../render/palette";
import { PointRenderer } from "../render/points";
import type { Scene } from "../render/scene";
import { type Colouring, countCodes, legendTitle } from "../state/colouring";

type Context = CanvasRenderingContext2D;

const SCALE = 2;
const MARGIN = 10;
const LINE = 20;
const MOST_ENTRIES = 100;

interface Key {
  predicts: boolean;
  hidden: unknown[];
  title?: string;
}

/** `captions` go under the legend: what the picture does not say for itself, such as that it is a slice. */
export function renderPlot(figure: HTMLElement, scene: Scene, captions: string[], key: Key): HTMLCanvasElement {
  const { predicts, hidden, title } = key;
  const above = title === undefined ? 0 : LINE;
  const { fill, prediction } = scene;
  const isShared =
    fill.kind === "ramp" ? prediction.kind === "ramp" && fill.domain === prediction.domain : !!fill.slots;
  const scales = predicts && !isShared ? [fill, prediction] : [fill];
  const canvas = document.createElement("canvas");
  const context = canvas.getContext("2d") as Context;
  const font = `11.5px ${getComputedStyle(figure).fontFamily}`;
  const outer = figure.getBoundingClientRect();
  const boxOf = (element: Element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return new DOMRect(x - outer.x, y - outer.y, width, height);
  };
  const area = boxOf(figure.querySelector(".featviz-plot") as Element);

  context.font = font;
  const legendHeight = drawLegend(context, scene, scales, hidden, captions, area.x, 0, area.width);
  canvas.width = Math.ceil((outer.width + 2 * MARGIN) * SCALE);
  canvas.height = Math.ceil((above + outer.height + legendHeight + 2 * MARGIN) * SCALE);
  context.fillStyle = css(scene.theme.paper);
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.setTransform(SCALE, 0, 0, SCALE, MARGIN * SCALE, (MARGIN + above) * SCALE);
  context.font = `600 13px ${getComputedStyle(figure).fontFamily}`;
  context.fillStyle = css(scene.theme.ink);
  context.fillText(title ?? "", area.x, -6, area.width);
  context.font = font;
  context.textBaseline = "middle";

  context.save();
  context.translate(area.x, area.y);
  context.clip(new Path2D(`M0 0h${scene.width}v${scene.height}H0z`));
  drawPlot(context, { ...scene, pixelRatio: SCALE });
  for (const leader of figure.querySelectorAll(".featviz-thumbnails path")) {
    context.strokeStyle = leader.getAttribute("stroke") as string;
    context.stroke(new Path2D(leader.getAttribute("d") as string));
  }
  for (const name of figure.querySelectorAll<SVGTextElement>(".featviz-names text")) drawName(context, name);
  context.restore();

  for (const image of figure.querySelectorAll<HTMLImageElement>(".featviz-thumbnails img")) {
    const { x, y, width, height } = boxOf(image);
    const scale = Math.min(width / image.naturalWidth, height / image.naturalHeight);
    const [wide, high] = [image.naturalWidth * scale, image.naturalHeight * scale];
    context.drawImage(image, x + (width - wide) / 2, y + (height - high) / 2, wide, high);
    context.strokeStyle = getComputedStyle(image.parentElement as Element).borderColor;
    context.strokeRect(x, y, width, height);
  }
  context.strokeStyle = css(mix(scene.theme.paper, scene.theme.ink, 0.3));
  context.strokeRect(area.x, area.y, area.width, area.height);
  for (const label of figure.querySelectorAll(".featviz-axis > span")) drawLabel(context, label, boxOf(label), area);
  drawLegend(context, scene, scales, hidden, captions, area.x, outer.height, area.width);
  return canvas;
}

function drawPlot(context: Context, scene: Scene): void {
  context.save();
  drawBackground(context, scene);
  context.restore();
  const job = new PointRenderer().draw(scene, 1);
  let step = job.next();
  while (!step.done) step = job.next();
  for (const layer of [step.value.density, step.value.discs]) {
    if (!layer) continue;
    const image = new ImageData(layer.data as Uint8ClampedArray<ArrayBuffer>, layer.width, layer.height);
    context.drawImage(toCanvas(image), 0, 0, scene.width, scene.height);
  }
}

function drawName(context: Context, name: SVGTextElement): void {
  const { fontStyle, fontWeight, fontSize, fontFamily, fill, stroke, strokeWidth, strokeOpacity } =
    getComputedStyle(name);
  const where = [name.textContent ?? "", name.x.baseVal[0].value, name.y.baseVal[0].value] as const;
  Object.assign(context, {
    font: `${fontStyle} ${fontWeight} ${fontSize} ${fontFamily}`,
    fillStyle: fill,
    strokeStyle: stroke,
  });
  Object.assign(context, { textAlign: "center", lineJoin: "round", lineWidth: Number.parseFloat(strokeWidth) });
  context.globalAlpha = Number(strokeOpacity);
  context.strokeText(...where);
  context.globalAlpha = 1;
  context.fillText(...where);
}

/** An axis's title, or a tick with its mark. */
function drawLabel(context: Context, label: Element, box: DOMRect, area: DOMRect): void {
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  const [isLeft, isTick] = [x < area.x && y > area.y && y < area.bottom + 1, label.matches(".featviz-tick")];
  const upright = isTick || !isLeft;
  context.save();
  context.fillStyle = getComputedStyle(label).color;
  if (isTick && label.matches(".featviz-left > *")) context.fillRect(area.x - 4, y - 0.5, 4, 1);
  else if (isTick) context.fillRect(x - 0.5, y < area.y ? area.y - 4 : area.bottom, 1, 4);
  context.translate(x, y);
  context.rotate(upright ? 0 : -Math.PI / 2);
  context.textAlign = "center";
  context.fillText(label.textContent ?? "", 0, 0, (upright ? box.width : box.height) + 2);
  context.restore();
}

/** The colours and the captions, flowing over as many lines as they need. Returns their height. */
function drawLegend(
  context: Context,
  scene: Scene,
  scales: Colouring[],
  hidden: unknown[],
  captions: string[],
  left: number,
  top: number,
  width: number,
): number {
  const { theme } = scene;
  let [x, y] = [left, top + LINE / 2];
  const write = (text: string, lead = 0, drawLead?: () => void, gap = 14) => {
    const length = Math.min(width, lead + context.measureText(text).width);
    if (x + length > left + width) [x, y] = [left, y + LINE];
    drawLead?.();
    context.fillStyle = css(theme.ink);
    context.fillText(text, x + lead, y, width - lead);
    x += length + gap;
  };
  for (const fill of scales) {
    if (x > left) [x, y] = [left, y + LINE];
    write(`${legendTitle(fill, scene.prediction)}:`);
    if (fill.kind === "ramp") {
      write(`${fill.clipped ? "≤ " : ""}${formatNumber(fill.domain[0])}`, 0, undefined, 6);
      write(`${fill.clipped ? "≥ " : ""}${formatNumber(fill.domain[1])}`, 126, () => {
        const ramp = context.createLinearGradient(x, 0, x + 120, 0);
        for (let k = 0; k <= 16; k++) ramp.addColorStop(k / 16, css(rampColour(k / 16, theme)));
        context.fillStyle = ramp;
        context.fillRect(x, y - 5, 120, 10);
      });
    } else {
      const palette = paletteOf(fill, theme);
      const counts = countCodes(fill);
      const behind = fill.slots && scene.prediction.kind === "categories" ? countCodes(scene.prediction) : counts;
      const codes = [...counts.keys()]
        .filter((code) => !(fill.slots && hidden.includes(code)))
        .filter((code) =>
          code === fill.names.length ? counts[code] : counts[code] || behind[code] || fill.names.length <= 12,
        );
      codes.slice(0, MOST_ENTRIES).forEach((code) => {
        write(fill.names[code] ?? "none", 13, () => {
          context.fillStyle = css(palette[code]);
          context.fill(new Path2D(`M${x} ${y}a4.5 4.5 0 1 0 0-.01z`));
        });
      });
      if (codes.length > MOST_ENTRIES) write(`and ${codes.length - MOST_ENTRIES} more`);
    }
  }
  for (const caption of captions) {
    [x, y] = [left, y + LINE];
    for (const word of caption.split(" ")) write(word, 0, undefined, 3.5);
  }
  return y + LINE / 2 - top;
}
