// Runs before the page's own scripts and keeps count of all that could still change the page. It must not alter what
// the page sees: every replacement is a proxy of the native function.

/* exported trackActivity, around */

/**
 * Replaces `owner[name]`, if there is one, with a function that calls `hook` with a way to call the original.
 * @param {any} owner
 * @param {string} name
 * @param {(call: (args: any[]) => any, args: any[], self: any) => any} hook
 */
function around(owner, name, hook) {
  const original = owner && Object.getOwnPropertyDescriptor(owner, name)?.value;
  if (typeof original !== "function") return;
  const { apply, construct } = Reflect;
  owner[name] = new Proxy(original, {
    apply: (target, self, args) => hook((given) => apply(target, self, given), args, self),
    construct: (target, args, as) => hook((given) => construct(target, given, as), args, undefined),
  });
  if (original.prototype?.constructor === original) original.prototype.constructor = owner[name];
}

function trackActivity() {
  const page = /** @type {any} */ (globalThis);
  const now = performance.now.bind(performance);
  const { setTimeout, clearTimeout, requestAnimationFrame, MutationObserver, Promise } = window;
  const select = Function.call.bind(Document.prototype.querySelectorAll);
  const selectInShadow = Function.call.bind(DocumentFragment.prototype.querySelectorAll);
  const listen = Function.call.bind(EventTarget.prototype.addEventListener);

  /** Grows whenever anything happens, so that two equal readings prove a lull. */
  let turns = 0;
  const turn = () => void turns++;
  /** @type {Map<unknown, {due: number, repeats: boolean}>} */
  const timers = new Map();
  /** Work that will end by itself. @type {Map<unknown, string>} */
  const work = new Map();
  /** Things that may speak at any time, each with a test of whether it still can. @type {Map<any, Channel>} */
  const channels = new Map();
  /** @type {Set<WeakRef<ShadowRoot>>} */
  const closedRoots = new Set();
  /** @type {Set<WeakRef<any>>} */
  const scrollers = new Set();
  let observesLayout = false;
  /** Nothing says when a posted message has been handled, so it counts as work for a moment. */
  let messageUntil = 0;
  const signal = () => (turn(), (messageUntil = now() + 15));

  /**
   * @param {string} what
   * @returns {() => void} ends the work
   */
  function begin(what) {
    const key = {};
    work.set(key, what);
    turn();
    return () => void (work.delete(key) && turn());
  }

  /** @param {number} delay */
  function expectTimer(delay) {
    const key = {};
    timers.set(key, { due: now() + delay, repeats: false });
    setTimeout(() => timers.delete(key) && turn(), delay);
  }

  function trackTimers() {
    for (const [name, repeats] of /** @type {const} */ ([["setTimeout", false], ["setInterval", true]])) {
      around(page, name, (call, [handler, delay, ...rest]) => {
        const wait = Math.max(delay | 0, 0);
        const timer = { due: now() + wait, repeats };
        /** @param {any[]} args */
        const fire = (...args) => {
          turn();
          if (repeats) timer.due = now() + wait;
          else timers.delete(id);
          return Reflect.apply(handler, page, args);
        };
        // Source text cannot be wrapped, so a timer of our own marks its end.
        const wraps = typeof handler === "function";
        const id = call([wraps ? fire : handler, wait, ...rest]);
        timers.set(id, timer);
        if (!wraps && !repeats) setTimeout(() => timers.delete(id) && turn(), wait);
        return id;
      });
    }
    for (const name of ["clearTimeout", "clearInterval"]) {
      around(page, name, (call, args) => (timers.delete(args[0] | 0), call(args)));
    }
    around(AbortSignal, "timeout", (call, args) => (expectTimer(Number(args[0])), call(args)));
  }

  /**
   * @param {string} kind
   * @param {string} what
   */
  function trackCallbacks(kind, what) {
    around(page, `request${kind}`, (call, [callback, ...rest]) => {
      if (typeof callback !== "function") return call([callback, ...rest]);
      const id = call([(/** @type {unknown} */ time) => (work.delete(kind + id), turn(), callback(time)), ...rest]);
      work.set(kind + id, what);
      return id;
    });
    around(page, `cancel${kind}`, (call, args) => (work.delete(kind + args[0]), call(args)));
  }

  function trackPromises() {
    const promising = {
      BaseAudioContext: "decodeAudioData",
      Blob: "text arrayBuffer bytes",
      Cache: "match matchAll add addAll put delete keys",
      CacheStorage: "match has open delete keys",
      Clipboard: "read readText write writeText",
      CookieStore: "get getAll set delete",
      CredentialsContainer: "get create store",
      Element: "requestFullscreen",
      FileSystemDirectoryHandle: "getFileHandle getDirectoryHandle removeEntry",
      FileSystemFileHandle: "getFile createWritable",
      FileSystemWritableFileStream: "write",
      FontFace: "load",
      FontFaceSet: "load",
      HTMLImageElement: "decode",
      IDBFactory: "databases",
      LockManager: "request query",
      MediaDevices: "enumerateDevices getUserMedia",
      NavigatorUAData: "getHighEntropyValues",
      OfflineAudioContext: "startRendering",
      OffscreenCanvas: "convertToBlob",
      Permissions: "query",
      ReadableStream: "pipeTo",
      ReadableStreamBYOBReader: "read",
      ReadableStreamDefaultReader: "read",
      Response: "text json blob arrayBuffer bytes formData",
      Scheduler: "postTask yield",
      ServiceWorkerContainer: "getRegistration getRegistrations",
      StorageManager: "estimate persist persisted getDirectory",
      SubtleCrypto: "encrypt decrypt sign verify digest generateKey deriveKey deriveBits importKey exportKey wrapKey unwrapKey",
      Worklet: "addModule",
      WritableStream: "close",
    };
    /** @type {[any, string][]} */
    const owners = [
      [page, "fetch createImageBitmap"],
      [page.Notification, "requestPermission"],
      [page.WebAssembly, "compile instantiate compileStreaming instantiateStreaming"],
    ];
    for (const [type, names] of Object.entries(promising)) owners.push([page[type]?.prototype, names]);
    const streamIterator = Object.getPrototypeOf(new ReadableStream()[Symbol.asyncIterator]?.() ?? {});
    owners.push([streamIterator, "next"]);
    const settled = Function.call.bind(Promise.prototype.finally);
    for (const [owner, names] of owners) {
      for (const name of names.split(" ")) {
        // The page gets the derived promise, so that a rejection which it ignores is still reported.
        around(owner, name, (call, args) => settled(call(args), begin(`a call of ${name}()`)));
      }
    }
  }

  /**
   * @param {any} owner
   * @param {string} names
   * @param {string} endings the events that end the work, on the call's result or else on its receiver
   */
  function trackUntilEvent(owner, names, endings) {
    for (const name of names.split(" ")) {
      around(owner, name, (call, args, self) => {
        const result = call(args);
        const end = begin(`a call of ${name}()`);
        for (const ending of endings.split(" ")) listen(result ?? self, ending, end, { once: true });
        return result;
      });
    }
  }

  /**
   * @param {any} owner
   * @param {string} name
   */
  function trackUntilCallback(owner, name) {
    around(owner, name, (call, args) => {
      const end = begin(`a call of ${name}()`);
      const ending = (/** @type {any} */ given) =>
        typeof given === "function" ? (/** @type {unknown} */ value) => (end(), given(value)) : given;
      return call(args.map(ending));
    });
  }

  /** @param {any[]} args the arguments of `new WebSocket` or `new EventSource` */
  function reloadsDevServer([url, protocols]) {
    const paths = /\/(_next\/(webpack-)?hmr|__webpack_hmr|sockjs-node|ng-cli-ws|livereload|browser-sync)\b/;
    const isWebpack = /\/ws$/.test(url) && Object.keys(page).some((key) => key.startsWith("webpackHotUpdate"));
    return paths.test(url) || /^(vite-(hmr|ping)|esm-hmr)$/.test(protocols) || isWebpack;
  }

  function trackChannels() {
    /** @type {[string, string, (it: any) => boolean][]} */
    const kinds = [
      ["WebSocket", "an open socket", (socket) => socket.readyState !== 3],
      ["EventSource", "an event stream", (source) => source.readyState !== 2],
      ["RTCPeerConnection", "a peer connection", (peer) => peer.connectionState !== "closed"],
      ["AudioContext", "playing audio", (audio) => audio.state === "running"],
      ["Audio", "playing audio", isPlaying],
      ["WebTransport", "an open socket", () => true],
      ["Worker", "a worker", () => true],
      ["SharedWorker", "a worker", () => true],
    ];
    for (const [type, what, isLive] of kinds) {
      around(page, type, (call, args) => {
        const made = call(args);
        if (!reloadsDevServer([String(made.url), String(args[1])])) channels.set(made, { what, isLive });
        return made;
      });
    }
    around(page.Worker?.prototype, "terminate", (call, args, self) => (channels.delete(self), call(args)));
    /** @type {[any, string, string][]} */
    const unending = [
      [page.ServiceWorkerContainer?.prototype, "register", "a service worker"],
      [page.Geolocation?.prototype, "watchPosition", "a position watch"],
      [page.SpeechSynthesis?.prototype, "speak", "speech"],
      [page.Atomics, "waitAsync", "an atomic wait"],
    ];
    for (const [owner, name, what] of unending) {
      around(owner, name, (call, args) => (channels.set(what, { what, isLive: () => true }), call(args)));
    }
  }

  const knownScrollers = new WeakSet();
  /** @param {any} event */
  function noteScroller({ target }) {
    if (!knownScrollers.has(target)) scrollers.add(new WeakRef(target));
    knownScrollers.add(target);
  }

  /** @param {EventTarget} root scroll events do not leave a shadow root */
  function watchScrolling(root) {
    listen(root, "scroll", noteScroller, { capture: true, passive: true });
  }

  function trackSignals() {
    for (const owner of [MessagePort.prototype, BroadcastChannel.prototype]) {
      around(owner, "postMessage", (call, args) => (signal(), call(args)));
    }
    for (const type of ["message", "storage"]) listen(window, type, signal, true);
    for (const name of ["go", "back", "forward"]) {
      around(History.prototype, name, (call, args) => (expectTimer(500), call(args)));
    }
    for (const type of [IntersectionObserver, ResizeObserver]) {
      around(type.prototype, "observe", (call, args) => ((observesLayout = true), call(args)));
    }
    around(Element.prototype, "attachShadow", (call, args) => {
      const root = call(args);
      if (root.mode === "closed") closedRoots.add(new WeakRef(root));
      watchScrolling(root);
      return root;
    });
    around(Document.prototype, "startViewTransition", (call, args) => {
      const transition = call(args);
      const end = begin("a view transition");
      transition.finished.then(end, end);
      return transition;
    });
    watchScrolling(window);
  }

  /** @param {HTMLMediaElement} media */
  function isPlaying(media) {
    return (!media.paused && !media.ended) || media.seeking || media.networkState === media.NETWORK_LOADING;
  }

  /** @returns {string | undefined} something in the document that moves by itself */
  function motion() {
    /** @type {(Document | ShadowRoot)[]} */
    const roots = [document, ...[...closedRoots].flatMap((root) => root.deref() ?? [])];
    for (const root of roots) {
      if (root.getAnimations().some((it) => it.playState === "running" && it.timeline instanceof DocumentTimeline)) {
        return "an animation";
      }
      const all = (/** @type {string} */ selector) =>
        /** @type {NodeListOf<any>} */ ((root === document ? select : selectInShadow)(root, selector));
      if (all("animate, animateMotion, animateTransform, set, marquee").length) return "an animation";
      if ([...all("meta[http-equiv=refresh i]")].some((meta) => parseFloat(meta.content) < 30)) return "a refresh";
      if ([...all("video, audio")].some(isPlaying)) return "playing media";
      for (const element of all("*")) if (element.shadowRoot) roots.push(element.shadowRoot);
    }
    return undefined;
  }

  function liveChannel() {
    for (const [it, { what, isLive }] of channels) if (isLive(it)) return what;
    try {
      return navigator.serviceWorker?.controller ? "a service worker" : undefined;
    } catch {
      return undefined; // A sandboxed frame may not ask.
    }
  }

  /** @param {boolean} repeats */
  function nextDue(repeats) {
    let due = Infinity;
    for (const timer of timers.values()) if (timer.repeats === repeats) due = Math.min(due, timer.due);
    return due === Infinity ? null : Math.max(due - now(), 0);
  }

  function pendingWork() {
    if (now() < messageUntil) return "a message";
    return work.values().next().value ?? (document.fonts.status === "loading" ? "a font" : null);
  }

  function report() {
    let scrolled = scrollX + scrollY;
    for (const it of scrollers) scrolled += (it.deref()?.scrollTop ?? 0) + (it.deref()?.scrollLeft ?? 0);
    return {
      turns,
      scrolled,
      timer: nextDue(false),
      interval: nextDue(true),
      work: window.closed ? "its own closing" : pendingWork(),
      live: liveChannel() ?? motion() ?? null,
      loading: document.readyState !== "complete",
      observesLayout,
    };
  }

  let [changed, wake] = [false, () => {}];
  const observer = new MutationObserver(() => (turn(), (changed = true), wake()));

  /**
   * Resolves when the document has changed since the last call, or after `limit` milliseconds.
   * @param {number} limit
   */
  async function change(limit) {
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    await new Promise((resolve) => {
      const timer = setTimeout(resolve, changed ? 0 : limit);
      wake = () => (clearTimeout(timer), resolve(undefined));
    });
    changed = false;
  }

  /** Resolves once the page has been drawn, which delivers observers and scroll, resize and animation events. */
  async function drawn() {
    await new Promise((resolve) => {
      requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(resolve)));
      setTimeout(resolve, window === top ? 1000 : 50); // A frame that is out of sight is never drawn.
    });
  }

  trackTimers();
  trackCallbacks("AnimationFrame", "an animation frame");
  trackCallbacks("IdleCallback", "an idle callback");
  trackPromises();
  trackUntilEvent(IDBFactory.prototype, "open deleteDatabase", "success error");
  trackUntilEvent(IDBDatabase.prototype, "transaction", "complete abort");
  trackUntilEvent(FileReader.prototype, "readAsText readAsDataURL readAsArrayBuffer readAsBinaryString", "loadend");
  trackUntilCallback(HTMLCanvasElement.prototype, "toBlob");
  trackUntilCallback(page.Geolocation?.prototype, "getCurrentPosition");
  trackChannels();
  trackSignals();
  return Object.freeze({ report, change, drawn });
}
