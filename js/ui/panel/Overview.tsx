import { toPositions } from "../../state/selection";
import type { TabProps } from "../view";
import { analysesOf } from "./analyses";
import { Changes } from "./Changes";
import { Confusion } from "./Confusion";
import { useDrift } from "./Drift";
import { Lead } from "./Lead";
import { MoreBelow } from "./MoreBelow";
import { Labelled, TeachingLeads } from "./Teaching";

/** Where the model goes wrong, and where to look next. */
export function Overview({ view, open }: TabProps) {
  const { store } = view;
  const drift = useDrift({ view, open });
  if (!open) return null;
  const { teaches } = store.layout.value;
  const side = store.rows.squareSide;
  // Held-out rows judge the model, so its predictions are not proposed for them unasked.
  const { heldOut } = store.rows;
  const wrong = store.live ? null : store.wrong.value?.map((is, row) => (heldOut?.[row] ? 0 : is));
  const isJudged = store.label && store.judged.value && (!teaches || store.judges.value.count > 0);
  const isUnfinished = teaches && (!store.label || store.label.codes.includes(store.classCount));
  return (
    <div class="featviz-scroll featviz-overview">
      {drift}
      {store.parts.value ? <Changes view={view} /> : isJudged && <Confusion view={view} />}
      {isUnfinished && <Labelled view={view} />}
      <div class="featviz-leads">
        {store.live && isUnfinished && <TeachingLeads view={view} />}
        {analysesOf(store).map(({ name, hint }) => (
          <Lead
            key={name}
            name={name}
            hint={hint}
            onClick={() => {
              view.chosenTab.value = name;
            }}
          />
        ))}
        {store.live && side && (
          <Lead
            name="Pictures"
            hint={`show each row as ${side} × ${side} pixels`}
            onClick={() => store.kernel.ask("show_pictures")}
          />
        )}
        {wrong?.includes(1) && (
          <Lead
            name="Review"
            hint={`the model's mistakes${heldOut ? " on training rows" : ""}`}
            onClick={() => view.review({ rows: toPositions(wrong) })}
          />
        )}
      </div>
      <MoreBelow />
    </div>
  );
}
