import { formatShare } from "../../geometry/ticks";
import type { Probes as Found } from "../../protocol";
import type { Traits } from "../../state/stillHost";
import type { TabProps } from "../view";
import { Progress, useQuestion } from "./question";
import { About, useAsking } from "./Scope";

const LINE = 22;

/** Each layer's accuracy as a curve down the layers, beside the control's. A click opens a layer's probe. */
export function Probes({ view, open }: TabProps) {
  const { kernel } = view.store;
  const [question, opening] = [useQuestion<Found>(), useQuestion<unknown>()];
  const found = question.answer;
  const notice = useAsking({ view, open }, () => question.track(kernel.ask("probe")), [], ["epoch"]);
  const show = async (layer: string) => {
    view.probe.value = { layer, traits: (await kernel.ask("probe_view", { layer })) as Traits };
  };
  const curve = (shares: number[]) => shares.map((share, k) => `${100 * share},${k + 0.5}`).join(" ");
  return (
    <>
      {notice}
      <Progress of={question} />
      {question.waiting && kernel.progress.value && <progress value={kernel.progress.value.share} />}
      {found && (
        <>
          <small>
            The accuracy of a linear classifier on each layer. The dashed line is for shuffled labels. Click a layer to
            see it.
          </small>
          <div class="featviz-scroll">
            <div class="featviz-probes">
              <svg viewBox={`0 0 100 ${found.layers.length}`} preserveAspectRatio="none" aria-hidden="true">
                <polyline points={curve(found.control)} stroke="var(--muted)" stroke-dasharray="3 3" />
                <polyline points={curve(found.accuracy)} stroke="var(--accent)" />
              </svg>
              {found.layers.map((layer, k) => (
                <button
                  key={layer}
                  type="button"
                  style={{ height: `${LINE}px` }}
                  title={`${layer}: ${formatShare(found.accuracy[k])}, and ${formatShare(found.control[k])} with shuffled labels`}
                  aria-pressed={view.probe.value?.layer === layer}
                  onClick={() => opening.track(show(layer))}
                >
                  <span>
                    <bdi>{layer}</bdi>
                  </span>
                  <b>{formatShare(found.accuracy[k])}</b>
                </button>
              ))}
            </div>
          </div>
        </>
      )}
      <Progress of={opening} />
      <About of={question} />
    </>
  );
}
