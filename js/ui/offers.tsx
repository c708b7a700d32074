import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

/** What a text field offers as the user types: the value of its `list`, and the element that this names. */
export function useOffers(offers: string[]): [list: string, datalist: JSX.Element] {
  // Preact's own ids repeat from one view of a notebook to the next.
  const list = `featviz-${useMemo(Math.random, [])}`;
  const datalist = (
    <datalist id={list}>
      {offers.map((offer, place) => (
        <option key={place} value={offer} />
      ))}
    </datalist>
  );
  return [list, datalist];
}
