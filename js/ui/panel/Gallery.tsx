/** Pages of rows: a grid of images, a list of texts or a table. */

import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { formatCount } from "../../geometry/ticks";
import { css, paletteOf } from "../../render/palette";
import { combineFor } from "../gestures";
import { IconButton } from "../IconButton";
import { cellsOf, Preview } from "../Preview";
import type { View, ViewProps } from "../view";

const PAGE = 24;

interface GalleryProps extends ViewProps {
  rows: Uint32Array | number[];
  /** A few words on the row at each place in `rows`. */
  captions?: { title: string; caption: (place: number) => ComponentChildren };
  /** Of a list to pick from, whose picks are marked. */
  heading?: (shown: number[], start: number) => ComponentChildren;
}

export function Gallery({ view, rows, captions, heading }: GalleryProps) {
  const { store } = view;
  const page = useSignal(0);
  useLayoutEffect(() => {
    page.value = 0;
  }, [rows]);
  const start = page.value * PAGE < rows.length ? page.value * PAGE : 0;
  const shown = [...rows.slice(start, start + PAGE)];
  const classes = store.classes.value;
  const palette = paletteOf(classes, view.theme.value);
  const look = (row: number) => ({
    style: { "--class": css(palette[classes.codes[row]]) },
    "data-picked": !!heading && !!store.selected.value?.[row],
    "data-dropped": !!store.edits.dropped.value?.[row],
  });
  const turn = (by: number) => () => {
    page.value += by;
  };
  const table = store.rows.previewKind === "table" ? shown.map((row) => store.previews.get(row)) : null;
  const header = table?.find(Boolean)?.[0];
  return (
    <>
      {heading?.(shown, start)}
      {table ? (
        <div class="featviz-scroll">
          <table class="featviz-cells">
            <tr>
              <th>row</th>
              {captions && <th>{captions.title}</th>}
              {header?.kind === "table" ? (
                header.names.map((name, k) => <th key={k}>{name}</th>)
              ) : (
                <th>Waiting for the kernel…</th>
              )}
              {header?.kind === "table" && header.more > 0 && <th>and {header.more} more</th>}
            </tr>
            {shown.map((row, k) => {
              const [previews, place] = table[k] ?? [];
              return (
                <tr key={row} {...look(row)} {...rowHandlers(view, row)}>
                  <td>
                    <button type="button" aria-label={`Select row ${store.position(row)}`}>
                      {store.position(row)}
                    </button>
                  </td>
                  {captions && <td>{captions.caption(start + k)}</td>}
                  {previews?.kind === "table" &&
                    cellsOf(previews, place ?? 0).map(([, cell], c) => <td key={c}>{cell}</td>)}
                </tr>
              );
            })}
          </table>
        </div>
      ) : (
        <div class={`featviz-scroll featviz-gallery featviz-of-${store.rows.previewKind}`}>
          {shown.map((row, k) => (
            <button key={row} type="button" {...look(row)} {...rowHandlers(view, row)}>
              <Preview store={store} row={row} />
              {captions && <small title={captions.title}>{captions.caption(start + k)}</small>}
            </button>
          ))}
        </div>
      )}
      {rows.length > PAGE && (
        <div class="featviz-line featviz-hint">
          <IconButton name="Previous page" icon="M10 3 5 8l5 5" disabled={!start} onClick={turn(-1)} />
          {formatCount(start + 1)}–{formatCount(start + shown.length)} of {formatCount(rows.length)}
          <IconButton name="Next page" icon="m6 3 5 5-5 5" disabled={start + PAGE >= rows.length} onClick={turn(1)} />
        </div>
      )}
    </>
  );
}

/** Pointing at a row finds it in the plot, and a click opens it. */
export function rowHandlers(view: View, row: number) {
  const hover = (over: number | null) => () => {
    view.hovered.value = over;
  };
  return {
    onPointerEnter: hover(row),
    onPointerLeave: hover(null),
    onFocusIn: hover(row),
    onFocusOut: hover(null),
    onClick(event: MouseEvent) {
      view.hovered.value = null;
      view.pick(Uint32Array.of(row), combineFor(event));
      if (combineFor(event) === "replace") view.chosenTab.value = null;
    },
  };
}
