/** Saving what the screen shows as a PNG: each plot under its name, with its key and what it cannot say for itself. */

import { formatCount } from "../geometry/ticks";
import { css } from "../render/palette";
import { download } from "./download";
import { probeViews } from "./ProbePlot";
import { renderPlot } from "./png";
import { caveatOf, formatScore, nameScore, tagOf } from "./Status";
import type { View } from "./view";

export function savePng(button: Element, views: View[], names?: string[]): void {
  const figures = [...(button.closest(".featviz")?.querySelectorAll<HTMLElement>(".featviz-figure") ?? [])];
  const plots = views.flatMap((model, k) => {
    const probe = model.probe.value;
    const view = (probe && probeViews.get(model)) ?? model;
    const [scene, { store }] = [view.drawn.value?.scene, view];
    const title = probe ? `A linear probe of layer ${probe.layer}` : names?.[k];
    const key = { predicts: store.predicts.value, hidden: store.hidden.value, title };
    return scene ? renderPlot(figures[k], scene, captionsOf(view), key) : [];
  });
  if (!plots.length) return;
  const top = figures[0].getBoundingClientRect().top;
  const columns = figures.filter((figure) => Math.abs(figure.getBoundingClientRect().top - top) < 40).length;
  const [width, height] = [Math.max(...plots.map((each) => each.width)), Math.max(...plots.map((each) => each.height))];
  const canvas = document.createElement("canvas");
  Object.assign(canvas, { width: width * columns, height: height * Math.ceil(plots.length / columns) });
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  context.fillStyle = css(views[0].theme.value.paper);
  context.fillRect(0, 0, canvas.width, canvas.height);
  for (const [k, plot] of plots.entries())
    context.drawImage(plot, (k % columns) * width, Math.floor(k / columns) * height);
  canvas.toBlob((blob) => download("featviz.png", blob as Blob));
}

function captionsOf({ store, drawn }: View): string[] {
  const { timeline, rows } = store;
  const [scene, tag, { caption, details }] = [drawn.value?.scene, tagOf(store), store.frame.value];
  const scores = store.scores.value.map(
    ([name, value]) => `${nameScore(name)} ${formatScore(name, value)}${caveatOf(name)}`,
  );
  const { isMap } = store.layout.value;
  const hiddenSide = store.hidden.value.find((each) => typeof each === "string");
  return [
    timeline.epochs.value.length > 1 && `At ${timeline.unit.value} ${timeline.shown.value.number}.`,
    scores.join(" · "),
    hiddenSide && `Only the ${hiddenSide === "train" ? "held-out" : "training"} rows are shown.`,
    scene?.wrong?.includes(1) && "A ring marks a misclassified row, in the colour of its prediction.",
    scene?.hollow?.includes(1) && `A hollow point is ${rows.boundary ? "off the slice" : "of a third class"}.`,
    scene?.prominent && scene.prominent === store.added.value && "The rows from before others were added are faded.",
    (isMap || !tag.exact) && [`${tag.text}.`, caption, ...(isMap ? [] : details)].join(" "),
    rows.positions && `A sample of ${formatCount(rows.count)} rows.`,
  ].filter((line): line is string => !!line);
}
