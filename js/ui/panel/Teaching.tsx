/** Where a view has no model: how far the labelling is, and the ways on. */

import { useComputed } from "@preact/signals";
import { formatCount } from "../../geometry/ticks";
import { countCodes } from "../../state/colouring";
import type { View, ViewProps } from "../view";
import { Lead } from "./Lead";
import { Progress, useQuestion } from "./question";

export function Labelled({ view: { store } }: ViewProps) {
  const text = useComputed(() => {
    const counts = store.label ? countCodes(store.label, store.edits.kept.value) : [store.rows.count];
    const [left, ...classes] = [...counts].reverse();
    const [labelled, used] = [classes.reduce((a, b) => a + b, 0), classes.filter(Boolean).length];
    const among = used ? ` in ${formatCount(used)} class${used === 1 ? "" : "es"}` : "";
    return `${formatCount(labelled)} labelled${among} · ${formatCount(left)} left`;
  }).value;
  return <p class="featviz-hint featviz-labelled">{text}</p>;
}

/** Have the kernel open the next review. Two displays that ask after the same one open only one. */
export function askForReview({ store }: View, purpose: "teach" | "audit"): Promise<string | null> {
  return store.kernel.ask(purpose, { after: store.edits.decided.peek().review?.id ?? null });
}

export function TeachingLeads({ view }: ViewProps) {
  const question = useQuestion<string | null>();
  const begin = (purpose: "teach" | "audit") => () => {
    if (question.waiting) return;
    const opening = askForReview(view, purpose).then((id) => {
      view.openedReview.value = id;
      if (!id) throw new Error("Every row is labelled, or was skipped.");
      return id;
    });
    question.track(opening);
  };
  return (
    <>
      <Lead name="Teach" hint="label the rows that teach most" onClick={begin("teach")} />
      {view.store.predicts.value && (
        <Lead name="Audit" hint="label random rows, to measure accuracy" onClick={begin("audit")} />
      )}
      <Progress of={question} />
    </>
  );
}
