const Z = 1.959963984540054;

/** Wilson's 95% interval for a share of `count` trials. */
export function wilson(share: number, count: number): [number, number] {
  const pull = Z ** 2 / count;
  const reach = Z * Math.sqrt((share * (1 - share)) / count + pull / (4 * count));
  return [Math.max(0, (share + pull / 2 - reach) / (1 + pull)), Math.min(1, (share + pull / 2 + reach) / (1 + pull))];
}
