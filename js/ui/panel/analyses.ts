/** What the overview leads to. Each asks the kernel. */

import type { ComponentType } from "preact";
import type { Store } from "../../state/store";
import type { TabProps } from "../view";
import { Classes } from "./Classes";
import { Clusters } from "./Clusters";
import { Duplicates } from "./Duplicates";
import { Probes } from "./Probes";
import { LabelIssues, Novel, Outliers } from "./Rankings";
import { Report } from "./Report";
import { WeakSpots } from "./WeakSpots";

interface Analysis {
  name: string;
  hint: string;
  content: ComponentType<TabProps>;
  offered?: (store: Store) => unknown;
}

const ANALYSES: Analysis[] = [
  {
    name: "Classes",
    hint: "to rename or merge",
    content: Classes,
    offered: (store) => store.label && store.layout.value.teaches,
  },
  {
    name: "Report",
    hint: "by group, with intervals",
    content: Report,
    offered: (store) => store.label && store.predicts.value && store.judges.value.count > 0,
  },
  { name: "Labels", hint: "that look wrong", content: LabelIssues, offered: (store) => store.label },
  {
    name: "Weak spots",
    hint: "as rules",
    content: WeakSpots,
    offered: (store) => store.label && store.predicts.value && !store.layout.value.teaches,
  },
  { name: "Duplicates", hint: "and leaks", content: Duplicates },
  { name: "Outliers", hint: "far from other rows", content: Outliers },
  { name: "Novel", hint: "unlike any training row", content: Novel, offered: (store) => store.rows.boundary },
  { name: "Clusters", hint: "of rows that are alike", content: Clusters },
  {
    name: "Probes",
    hint: "which layers hold the labels",
    content: Probes,
    offered: (store) => store.label && store.layout.value.probes,
  },
];

export function analysesOf(store: Store): Analysis[] {
  return store.live ? ANALYSES.filter(({ offered }) => !offered || offered(store)) : [];
}
