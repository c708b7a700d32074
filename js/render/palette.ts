/** Colours, as 0xRRGGBB. */

import { type Colouring, RAMP_STEPS } from "../state/colouring";

export interface Theme {
  dark: boolean;
  paper: number;
  ink: number;
  /** For a row with no label or value. */
  grey: number;
}

export const LIGHT: Theme = { dark: false, paper: 0xffffff, ink: 0x1f2430, grey: 0x8b93a1 };
export const DARK: Theme = { dark: true, paper: 0x16181d, ink: 0xe6e8ee, grey: 0x848c9a };

// Blue and orange come first, because every common form of colour blindness tells them apart.
const CLASSES = [
  0x2a72d4, 0xee7f1b, 0x12a182, 0xcf5c9f, 0x58bdee, 0x8c4a2f, 0xd9b310, 0x5b3fb0, 0xc9303e, 0x86b83f, 0x14626e,
  0xb59af0,
];
// Nine even samples of viridis (van der Walt and Smith, CC0).
const VIRIDIS = [0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725];

export function mix(from: number, to: number, share: number): number {
  const channel = (shift: number) =>
    Math.round(((from >> shift) & 255) * (1 - share) + ((to >> shift) & 255) * share) << shift;
  return channel(16) | channel(8) | channel(0);
}

export function css(colour: number): string {
  return `#${colour.toString(16).padStart(6, "0")}`;
}

export function classColour(code: number, theme: Theme): number {
  const round = Math.floor(code / CLASSES.length);
  const base = CLASSES[code % CLASSES.length];
  // Past twelve classes the colours return, each time tinted another way.
  const colour = round ? mix(base, CLASSES[(code + round * 5) % CLASSES.length], 0.25 + ((round * 0.13) % 0.25)) : base;
  return theme.dark ? mix(colour, 0xffffff, 0.16) : colour;
}

/** For categories that are not classes: it starts after the colours of the first two. */
export function otherColour(code: number, theme: Theme): number {
  return classColour(code + 2, theme);
}

export function rampColour(share: number, theme: Theme): number {
  // Leave out the end that would vanish against the paper.
  const at = (theme.dark ? 0.14 + share * 0.86 : share * 0.95) * (VIRIDIS.length - 1);
  const step = Math.min(VIRIDIS.length - 2, Math.floor(at));
  const colour = mix(VIRIDIS[step], VIRIDIS[step + 1], at - step);
  return theme.dark ? mix(colour, 0xffffff, 0.12) : colour;
}

/** The colour of each of a colouring's codes. */
export function paletteOf(colouring: Colouring, theme: Theme): Uint32Array {
  const count = colouring.kind === "ramp" ? RAMP_STEPS : colouring.names.length;
  return Uint32Array.from({ length: count + 1 }, (_, code) => {
    if (code === count) return theme.grey;
    if (colouring.kind === "ramp") return rampColour(code / (count - 1), theme);
    if (colouring.palette === "verdict") return classColour(code ? 8 : 2, theme);
    if (colouring.palette) return otherColour(code, theme);
    return colouring.own?.get(code) ?? classColour(colouring.slots?.[code] ?? code, theme);
  });
}

/** A class's or a value's colour as a background. */
export function pale(colour: number, theme: Theme): number {
  return mix(theme.paper, colour, theme.dark ? 0.24 : 0.2);
}
