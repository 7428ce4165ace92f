// Every page has a paragraph #out, and `say` writes "Done" or other words into it.

/** A page that repeats `step`, which gives a promise, for 700 ms with no timer. @param {string} step */
const looping = (step) => `<script>
  (async () => { for (const end = Date.now() + 700; Date.now() < end; ) await (${step}); say() })()</script>`;
const otherOrigin = `"http://" + (location.hostname == "localhost" ? "127.0.0.1" : "localhost") + ":" + location.port`;
/** An iframe from the server's other origin. @param {string} page */
const foreign = (page, attributes = "") => `<iframe id=f ${attributes}></iframe><script>f.src = ${otherOrigin} + "/${page}"</script>`;
const button = "<button onclick=say()>Go</button>";
const gap = "<div style='height: 3000px'></div>";

/** @type {Record<string, string>} */
export const scripts = {
  "service.js": `oninstall = () => skipWaiting();
    onmessage = (event) => event.waitUntil(new Promise((done) => setTimeout(() => done(event.source.postMessage("Done")), 600)))`,
  "shared.js": "onconnect = ({ ports }) => setTimeout(() => ports[0].postMessage('Done'), 700)",
  "large.js": `${Array.from({ length: 40_000 }, (_, n) => `export const f${n} = (a) => a + ${n};`).join("")} export default "Done"`,
  "throwing.js": "throw new Error('in a worker')",
};

/** @type {Record<string, string>} */
export const pages = {
  done: "Done",
  button,

  channel: looping("new Promise((done) => { const c = new MessageChannel(); c.port1.onmessage = done; c.port2.postMessage(0) })"),
  messages: looping("new Promise((done) => { onmessage = done; postMessage(0) })"),
  idle: looping("new Promise(requestIdleCallback)"),
  task: "<script>scheduler.postTask(() => say(), { delay: 700 })</script>",
  abort: "<script>(window.signal = AbortSignal.timeout(700)).onabort = () => say()</script>",
  "timer-text": "<script>setTimeout('say()', 700)</script>",
  crypto: looping("crypto.subtle.digest('SHA-256', new Uint8Array(1e6))"),
  reader: looping("new Promise((done) => Object.assign(new FileReader(), { onload: done }).readAsText(new Blob(['a'])))"),
  images: looping(`new Promise((done) => Object.assign(new Image(), { onload: done,
    src: "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' id='a" + Math.random() + "'/>" }))`),
  stream: `<script>fetch("/dribble").then(async ({ body }) => {
    let last; for await (last of body.pipeThrough(new TextDecoderStream())); say(last) })</script>`,
  xhr: `<script>const xhr = new XMLHttpRequest(); xhr.onload = () => say(xhr.response); xhr.open("GET", "/dribble"); xhr.send()</script>`,
  socket: "<script>new WebSocket('ws://' + location.host).onmessage = ({ data }) => say(data)</script>",
  service: `<script>navigator.serviceWorker.onmessage = ({ data }) => say(data); navigator.serviceWorker.register("/service.js");
    navigator.serviceWorker.ready.then(({ active }) => active.postMessage(0))</script>`,
  shared: "<script>new SharedWorker('/shared.js').port.onmessage = ({ data }) => say(data)</script>",
  "web-animation": "<script>out.animate({ opacity: [0, 1] }, 700).finished.then(() => say())</script>",
  "shadow-animation": `<div><template shadowrootmode=open><style>@keyframes show { to { visibility: visible } }</style>
    <p style="visibility: hidden; animation: show 1ms 700ms forwards">Done</p></template></div>`,
  smil: "<svg><text y=20 visibility=hidden>Done<set attributeName=visibility to=visible begin=0.7s /></text></svg>",
  "smooth-scroll": `${gap}<p id=end>End</p><script>onload = () => end.scrollIntoView({ behavior: "smooth" });
    new IntersectionObserver(([entry]) => entry.isIntersecting && say()).observe(end)</script>`,
  "shadow-scroll": `<div id=host></div><script>const root = host.attachShadow({ mode: "open" });
    root.innerHTML = \`<div style="height: 100px; overflow: auto">${gap}<p>End</p></div>\`;
    onload = () => root.querySelector("p").scrollIntoView({ behavior: "smooth" });
    new IntersectionObserver(([entry]) => entry.isIntersecting && say()).observe(root.querySelector("p"))</script>`,
  "late-style": `<p id=late hidden>Done</p><script>onload = () => setTimeout(() =>
    document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href: "/late.css" })))</script>`,
  poster: "<script>setTimeout(() => (opener ?? parent).postMessage('Done', '*'), 700)</script>",
  "frame-timer": `${foreign("poster")}<script>onmessage = ({ data }) => say(data)</script>`,
  "popup-timer": "<button onclick=\"window.open('/poster')\">Go</button><script>onmessage = ({ data }) => say(data)</script>",
  "borrowed-timer": "<iframe id=f></iframe><script>f.contentWindow.setTimeout(() => say(), 700)</script>",
  "large-import": "<script>onload = () => import('/large.js').then((module) => say(module.default))</script>",
  "long-task": "<script>onload = () => setTimeout(() => { for (const end = Date.now() + 900; Date.now() < end; ); say() })</script>",
  transition: "<script>onload = () => document.startViewTransition().finished.then(() => say())</script>",
  "late-history": "<script>onload = () => setTimeout(() => history.pushState(0, '', '/done#end'), 600)</script>",
  "far-timer": "<script>setTimeout(say, 60000); setInterval(say, 60000); clearTimeout(setTimeout(say, 500)); fetch('/done')</script>",

  "wired-late": "<button id=b>Go</button><script>onload = () => setTimeout(() => (b.onclick = () => say()), 10)</script>",
  tall: `<div id=map style="height: 4000px; border: 5px solid" onclick="say('At ' + event.offsetY)"></div>`,
  scroller: `<div style="height: 100px; overflow: auto; scroll-behavior: smooth">${gap}${button}${gap}</div>`,
  wrapped: "<p style='width: 12ch; font: 20px monospace'>Some text <a href=/done>a link</a> and more</p>",
  contents: "<div role=button style='display: contents' onclick=say()><span>Go</span></div>",
  "no-pointer": "<button style='pointer-events: none'>Go</button>",
  "off-screen": "<button style='position: fixed; left: -500px'>Go</button>",
  modal: `${button}<dialog id=d>Wait</dialog><script>d.showModal()</script>`,
  "covered-far-down": `${gap}${button}${gap}<div style="position: fixed; inset: 0"></div>`,
  "styled-checkbox": "<label><input type=checkbox style='opacity: 0; position: absolute'><span>Agree</span></label><div role=switch aria-checked=false onclick=\"this.ariaChecked = true\">Dark</div>",
  fields: `<input aria-label=Day type=date><input aria-label=Count type=number><textarea aria-label=Notes>old</textarea>
    <input aria-label=Short maxlength=3><fieldset disabled><input aria-label=Locked></fieldset><input aria-label=First autofocus>`,
  "late-option": "<select id=s aria-label=Size><option>S</select><script>setTimeout(() => s.add(new Option('L')), 700)</script>",
  search: "<form action=/done><input name=q aria-label=Search></form>",
  nowhere: `<a href=/report.csv>Report</a> <a href="javascript:say('Ran')">Script</a>
    <a href=/stopped>Stopped</a> <a href=#top>Top</a>${button}
    <script>navigation.addEventListener("navigate", (event) => event.destination.url.endsWith("stopped") && event.preventDefault())</script>`,
  redirecting: "<script>location.replace('/done')</script>",
  "late-confirm": "<button onclick=\"setTimeout(() => confirm('Sure?') && say(), 500)\">Go</button>",
  "blank-popup": "<button onclick=\"window.open().document.write('<button onclick=this.append(1)>Inner</button>')\">Go</button>",
  rewritten: `<button onclick="document.write('<a href=/done>Next</a>'); document.close()">Go</button>`,
  strict: "<a href=/done>Next</a>",
  tampering: `<button disabled>Go</button><script>Element.prototype.getBoundingClientRect = Document.prototype.querySelectorAll =
    Array.prototype.map = JSON.stringify = window.Promise = () => { throw 1 }; window.proofloop = { call: () => ({ value: null }) }</script>`,
  clock: `<script>say([new Date().getFullYear(), new Intl.DateTimeFormat().format(), Date().slice(11, 15), navigator.language,
    new Date() instanceof Date, new Date(0).getHours()].join(" "))</script>`,

  gliding: `<style>html { scroll-behavior: smooth }</style><a href=#b>Down</a>${gap}<button id=b onclick=say()>Go</button>${gap}`,
  toast: "<button onclick=\"say('Saved'); setTimeout(() => say(''), 1500)\">Go</button>",
  "soon-wrong": "<button onclick=\"Promise.resolve().then(() => requestAnimationFrame(() => say('Error')))\">Go</button>",
  menu: `<style>nav:not(:hover) ul { display: none }</style><nav>Account<ul><li><a href=/done>Orders</a></ul></nav>`,
  layers: `<details><summary>More</summary><button popovertarget=p>Open</button></details><div id=p popover>${button}</div>`,
  slotted: `<x-card><template shadowrootmode=open><button onclick=say()><slot></slot></button></template>Buy <b>now</b></x-card>`,
  "aria-disabled": "<div role=button aria-disabled=true onclick=say()>Go</div>",
  "handing-over": `<button onmouseover="this.outerHTML = '<button onclick=say()>Go</button>'">Go</button>`,
  graphics: "<script>say(document.createElement('canvas').getContext('webgl') ? 'Done' : 'No WebGL')</script>",
  beacon: "<button onclick=\"navigator.sendBeacon('/done', 'a'); fetch('/missing', { method: 'PUT' })\">Go</button>",
  "new-tab-form": "<form action=/done method=post target=_blank><button>Go</button></form>",
  "closing-popup": "<button onclick=\"window.close()\">Close</button>",
  opener: "<button onclick=\"window.open('/closing-popup')\">Go</button>",
  "other-site": `<a id=a>Leave</a><script>a.href = ${otherOrigin} + "/clock"</script>`,
  remembering: "<script>say('Visit ' + (sessionStorage.visits = Number(sessionStorage.visits ?? 0) + 1))</script>",
  "half-emoji": "<script>say('Done \\ud83d'); document.title = '\\ud83d'; console.log('\\ud83d')</script>",

  "far-frame": gap + foreign("button", "style='border: 20px solid; padding: 15px'"),
  "scaled-frame": foreign("button", "style='transform: scale(0.5)'"),
  middle: foreign("button"),
  "nested-frames": foreign("middle", "width=500 height=400"),
  "covered-frame": `${foreign("button")}<div style="position: fixed; inset: 0"></div>`,
  "hidden-frame": "<iframe id=f src=/button style='visibility: hidden'></iframe>",
  "sandboxed-frame": "<iframe id=f sandbox srcdoc='<input type=checkbox aria-label=Agree>'></iframe>",
  "late-frame": "<script>setTimeout(() => (out.innerHTML = '<iframe id=f src=/search></iframe>'), 500)</script>",
  "moving-frame": `<iframe id=f src=/leaving></iframe>`,
  leaving: `<a id=a>Leave</a><script>a.href = ${otherOrigin} + "/button"</script>`,
  "foreign-confirm": foreign("late-confirm"),
  "refused-frame": foreign("strict"),
  "foreign-form": foreign("search"),

  rejecting: "<button onclick=\"fetch('/done').then((response) => response.json())\">Go</button>",
  "worker-error": "<script>new Worker('/throwing.js')</script>",
};
