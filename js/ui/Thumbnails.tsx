import { useComputed } from "@preact/signals";
import { placeThumbnails } from "../geometry/thumbnails";
import { css, paletteOf } from "../render/palette";
import { namesOnMap } from "./Names";
import { Preview } from "./Preview";
import type { ViewProps } from "./view";

const SIZE = 32;

/** The images round each class's border, for whatever is in view. */
export function Thumbnails({ view }: ViewProps) {
  const { store } = view;
  const classes = store.classes.value;
  const placed = useComputed(() => {
    const drawn = view.drawn.value;
    if (!store.thumbnails.value || !drawn?.complete) return [];
    const { kind, codes } = store.classes.value;
    const groups = kind === "categories" ? codes : new Uint8Array(codes.length);
    return placeThumbnails(drawn.scene, groups, SIZE, namesOnMap(view).placed);
  }).value;
  if (!placed.length) return null;
  const palette = paletteOf(classes, view.theme.value);
  return (
    <div class="featviz-thumbnails">
      <svg aria-hidden="true">
        {placed.map(({ row, point, centre }) => (
          <path key={row} d={`M${point}L${centre}`} stroke={css(palette[classes.codes[row]])} />
        ))}
      </svg>
      {placed.map(({ row, centre: [x, y] }) => (
        <div
          key={row}
          style={{
            left: `${x - SIZE / 2}px`,
            top: `${y - SIZE / 2}px`,
            width: `${SIZE}px`,
            height: `${SIZE}px`,
            borderColor: css(palette[classes.codes[row]]),
          }}
        >
          <Preview store={store} row={row} />
        </div>
      ))}
    </div>
  );
}
