/** A row itself: its image, its text or its cells. */

import { useMemo } from "preact/hooks";
import { formatNumber } from "../geometry/ticks";
import type { ImagePreviews, TablePreviews } from "../protocol";
import type { Store } from "../state/store";

export function Preview({ store, row, large }: { store: Store; row: number; large?: boolean }) {
  const found = store.previews.get(row);
  const kind = `featviz-preview featviz-${store.rows.previewKind}${large ? " featviz-large" : ""}`;
  if (!found) return <span class={`${kind} featviz-hint`}>{large ? "Waiting for the kernel…" : "…"}</span>;
  const [previews, index] = found;
  if (previews.kind === "none") return large ? null : <span class={kind}>Row {store.position(row)}</span>;
  if (previews.kind === "image")
    return <PreviewImage class={kind} images={previews} index={index} alt={`Row ${store.position(row)}`} />;
  if (previews.kind === "text")
    return (
      <span class={kind} dir="auto">
        <Text store={store} text={previews.texts[index]} />
      </span>
    );
  const cells = cellsOf(previews, index);
  if (!large) return <span class={kind}>{cells.map(([, value]) => value).join(" · ")}</span>;
  const more = previews.more + Math.max(0, cells.length - 8);
  return (
    <div class={kind}>
      <Fields fields={[...cells.slice(0, 8), ...(more ? [[`and ${more} more`, ""] as [string, string]] : [])]} />
    </div>
  );
}

/** A word's text is its sentence, with the word between two brackets. */
export function Text({ store, text }: { store: Store; text: string }) {
  const [, before, word, after] = (store.rows.areWords && /^(.*?)⟦(.*?)⟧(.*)$/s.exec(text)) || [];
  if (word === undefined) return text;
  return [
    before,
    <mark key="word" class="featviz-word">
      {word}
    </mark>,
    after,
  ];
}

export function cellsOf({ names, columns }: TablePreviews, index: number): [string, string][] {
  return names.map((name, k) => {
    return [name, formatCell(columns[k][index])];
  });
}

export function formatCell(cell: string | number | null): string {
  return typeof cell === "string" ? cell : Number.isInteger(cell) ? String(cell) : formatNumber(cell ?? Number.NaN);
}

interface PreviewImageProps {
  images: ImagePreviews;
  index: number;
  alt: string;
  class?: string;
}

export function PreviewImage({ images, index, alt, class: className }: PreviewImageProps) {
  const source = useMemo(() => {
    const [height, width, channels] = images.shape;
    const image = new ImageData(width, height);
    for (let pixel = 0, k = index * height * width * channels; pixel < height * width; pixel++, k += channels) {
      for (let c = 0; c < 3; c++) image.data[pixel * 4 + c] = images.pixels[k + (c % channels)];
      image.data[pixel * 4 + 3] = 255;
    }
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    canvas.getContext("2d", { willReadFrequently: true })?.putImageData(image, 0, 0);
    return canvas.toDataURL();
  }, [images, index]);
  return <img class={className} src={source} alt={alt} data-coarse={images.shape[0] < 20} />;
}

export function Fields({ fields }: { fields: [string, string][] }) {
  return (
    <div class="featviz-facts">
      {fields.map(([name, value], k) => (
        <div key={k}>
          <span dir="auto">{name}</span>
          <span dir="auto">{value}</span>
        </div>
      ))}
    </div>
  );
}
