import { DARK, LIGHT, type Theme } from "../render/palette";

/** The theme that suits what lies behind an element. Every host paints that, whatever it calls its themes. */
export function themeBehind(element: Element): Theme {
  // A computed colour may be in any colour space, and a canvas reads them all.
  const pixel = new OffscreenCanvas(1, 1).getContext("2d", {
    willReadFrequently: true,
  }) as OffscreenCanvasRenderingContext2D;
  for (let node: Element | null = element; node; node = node.parentElement ?? hostOf(node)) {
    pixel.clearRect(0, 0, 1, 1);
    pixel.fillStyle = getComputedStyle(node).backgroundColor || "transparent";
    pixel.fillRect(0, 0, 1, 1);
    const [red, green, blue, alpha] = pixel.getImageData(0, 0, 1, 1).data;
    if (alpha > 127) return 0.3 * red + 0.59 * green + 0.11 * blue < 128 ? DARK : LIGHT;
  }
  return LIGHT;
}

function hostOf(node: Element): Element | null {
  return (node.getRootNode() as ShadowRoot).host ?? null;
}

/** Calls `listener` when the host may have changed its theme. Returns what stops that. */
export function watchTheme(listener: () => void): () => void {
  const observer = new MutationObserver(listener);
  for (const node of [document.documentElement, document.body]) observer.observe(node, { attributes: true });
  const scheme = matchMedia("(prefers-color-scheme: dark)");
  scheme.addEventListener("change", listener);
  return () => {
    observer.disconnect();
    scheme.removeEventListener("change", listener);
  };
}
