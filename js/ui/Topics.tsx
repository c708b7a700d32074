/** Topics on a map: a few words, or a typical picture. A click on one selects its rows. */

import { useComputed } from "@preact/signals";
import { placeNames } from "../geometry/names";
import { shorten } from "../geometry/ticks";
import { isZoomedIn, topicAnchors } from "../geometry/topics";
import { namesAt } from "../state/topics";
import { namesOnMap, textWidth } from "./Names";
import { Preview } from "./Preview";
import type { ViewProps } from "./view";

const MOST_LETTERS = 44;
const PICTURE = 34;

export function Topics({ view }: ViewProps) {
  const { store } = view;
  const isBroad = useComputed(() => !isZoomedIn(store.limits.value, store.frame.value.bounds));
  const anchors = useComputed(() => {
    const topics = store.topics.found.value;
    return topics && topicAnchors(topics.codes, namesAt(topics, isBroad.value), store.frame.value.columns);
  }).value;
  const topics = store.topics.found.value;
  const scene = anchors && view.drawn.value?.scene;
  if (!topics || !scene || store.moving.value) return null;
  const taken = namesOnMap(view).placed;
  if (store.rows.previewKind === "image") {
    return (
      <div class="featviz-thumbnails featviz-topics">
        {placeNames(scene, anchors, [], () => PICTURE, PICTURE, taken).map(({ code, x, y }) => (
          <div
            key={code}
            data-topic={code}
            style={{
              left: `${x - PICTURE / 2}px`,
              top: `${y - PICTURE / 2}px`,
              width: `${PICTURE}px`,
              height: `${PICTURE}px`,
            }}
          >
            <Preview store={store} row={topics.typical[code]} />
          </div>
        ))}
      </div>
    );
  }
  const size = isBroad.value ? 13 : 12;
  const font = `italic 600 ${size}px Inter, system-ui, sans-serif`;
  const textOf = (code: number) => shorten(topics.names[code], MOST_LETTERS);
  const placed = placeNames(scene, anchors, [], (code) => textWidth(textOf(code), font), size * 1.25, taken);
  return (
    <svg class="featviz-names featviz-topics" aria-hidden="true" style={{ font }}>
      {placed.map(({ code, x, y }) => (
        <text key={code} x={x} y={y} data-topic={code}>
          {textOf(code)}
        </text>
      ))}
    </svg>
  );
}
