/** The user's edits: how many there are, where they are safe, and those that an earlier view left. */

import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { formatCount } from "../../geometry/ticks";
import type { Offer } from "../../protocol";
import { editsFile } from "../../state/editsFile";
import { download } from "../download";
import { combineFor } from "../gestures";
import type { ViewProps } from "../view";

export function Edited({ view: { store, chosenTab } }: ViewProps) {
  const { changed, listed, unheard, lastUnheard } = store.edits;
  const { problem } = store.journal.value;
  const saved = useSignal(0);
  const isAtRisk = !store.live && lastUnheard.value > saved.value && listed.value.length > 0;
  useEffect(() => {
    const ask = (event: Event) => event.preventDefault();
    if (isAtRisk) window.addEventListener("beforeunload", ask);
    return () => window.removeEventListener("beforeunload", ask);
  }, [isAtRisk]);
  const save = async () => {
    const last = lastUnheard.value;
    download("edits.csv", new Blob([await editsFile(store)], { type: "text/csv" }));
    saved.value = last;
  };
  return (
    <>
      {listed.value.length > 0 && (
        <div class="featviz-line featviz-edited">
          <button
            type="button"
            class="featviz-link"
            title="Select the rows that were relabelled or dropped"
            onClick={(event) => {
              store.select(changed.value, combineFor(event));
              chosenTab.value = null;
            }}
          >
            {formatCount(changed.value.length)} edited
          </button>
          {unheard.value && (
            <span class="featviz-hint">{store.live ? "waiting for the kernel" : "in this page only"}</span>
          )}
          <button type="button" class="featviz-link" title="Save the edits as a CSV file" onClick={save}>
            Save edits
          </button>
        </div>
      )}
      {problem && (
        <p class="featviz-note" role="alert">
          Edits are not backed up: {problem.toLowerCase()}. Save them before you close the notebook.
        </p>
      )}
    </>
  );
}

export function Restore({ view: { store } }: ViewProps) {
  const { offer, unchecked } = store.journal.value;
  const ask = (action: "check" | "restore" | "dismiss") =>
    store.kernel.ask("journal", { do: action }).catch((error: Error) => {
      if (action === "restore") store.kernel.failure.value = error.message;
    });
  useEffect(() => void (unchecked && ask("check")), [unchecked]);
  if (!offer || !store.live) return null;
  return (
    <div class="featviz-line featviz-restore">
      <button
        type="button"
        class="featviz-button"
        title="Bring back what an earlier view of the same data decided"
        onClick={() => ask("restore")}
      >
        Restore {contentsOf(offer)} from {whenOf(offer)}
      </button>
      <button type="button" class="featviz-link" title="Do not offer it in this view" onClick={() => ask("dismiss")}>
        Dismiss
      </button>
    </div>
  );
}

function contentsOf({ rows, groups }: Offer): string {
  const [count, noun] = rows ? [rows, "edit"] : [groups, "group"];
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

function whenOf({ time }: Offer): string {
  const then = new Date(1000 * time);
  const isToday = then.toDateString() === new Date().toDateString();
  const day = isToday ? {} : ({ day: "numeric", month: "short" } as const);
  return then.toLocaleString("en-GB", { ...day, hour: "2-digit", minute: "2-digit" });
}
