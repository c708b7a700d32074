import { formatRows } from "../../geometry/ticks";
import type { WeakSpots as Found } from "../../protocol";
import { decodeRows } from "../../wire";
import { combineFor } from "../gestures";
import type { TabProps } from "../view";
import { formatError } from "./Clusters";
import { Progress, useQuestion } from "./question";
import { About, Scope } from "./Scope";

/** Rules under which the model does worst. A click selects a rule's rows. */
export function WeakSpots({ view, open }: TabProps) {
  const { store } = view;
  const question = useQuestion<Found>();
  return (
    <>
      <Scope
        view={view}
        open={open}
        answer={question.answer}
        side="Held-out rows"
        ask={(within) => question.track(store.kernel.ask("weak_spots", {}, within))}
      />
      <Progress of={question} />
      {question.answer && (
        <div class="featviz-scroll featviz-list">
          {question.answer.spots.map((spot) => (
            <button
              key={spot.rule}
              type="button"
              class="featviz-rule"
              onClick={(event) => view.pick(decodeRows(spot), combineFor(event))}
            >
              <b>{spot.rule}</b>
              <small>
                {formatRows(spot.size)} · <span class="featviz-bad">{formatError(store, spot.errors[0])}</span> ·
                elsewhere {formatError(store, spot.errors[1])}
              </small>
            </button>
          ))}
          <p class="featviz-hint">{question.answer.summary}</p>
        </div>
      )}
      <About of={question} />
    </>
  );
}
