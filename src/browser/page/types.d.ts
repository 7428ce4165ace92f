// What the page scripts exchange with proofloop. The Rust side of each type is in src/browser.

/** The exports of vendor/injected.min.js. */
declare const playwright: any;

/** What `Tab::evaluate` hands to a script from another module. */
type Engine = typeof toolkit;

interface DocumentOptions {
  clockOffset: number | null;
  allowedHosts: string[] | null;
  routes: Record<string, number>;
  lookupMarker: string | null;
  pausesOnLeaving: boolean;
}

interface Channel {
  what: string;
  isLive(it: any): boolean;
}

interface Locator {
  role?: string;
  name?: string;
  label?: string;
  placeholder?: string;
  text?: string;
  test_id?: string;
  css?: string;
  selector?: string;
  exact?: boolean;
  has_text?: string;
  nth?: number;
  within?: Locator;
}

interface Conditions {
  text?: string;
  exact_text?: string;
  value?: string;
  count?: number;
  visible?: boolean;
  enabled?: boolean;
  checked?: boolean;
  clipped?: boolean;
  attribute?: Record<string, string>;
  style?: Record<string, string>;
}

interface Point {
  x: number;
  y: number;
}

interface Described {
  tag: string;
  attributes: Record<string, string>;
  text?: string;
  url?: string;
  ancestors?: Described[];
}

/** Why a step does not hold yet. */
interface Obstruction {
  kind: "not_found" | "ambiguous" | "hidden" | "covered" | "disabled" | "unstable" | "mismatch";
  /** Goes on from the name of the target, and holds none of the page's text. */
  why: string;
  /** Waiting cannot help. */
  fatal?: boolean;
  expected?: string;
  actual?: string;
  /** The elements that `why` speaks of. */
  elements?: Described[];
}
