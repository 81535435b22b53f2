// On-screen sticks and keys. What is held is sent again and again, since the service lets go after 0.25 s of silence.

const common = await import(`./common.js${new URL(import.meta.url).search}`);
const { add, byId, keyedViews, put, putLines, request, robotName, token } = common;

const REPEAT_MS = 50;
const STALL_MS = 1000;
const MOST_UNANSWERED = 3; // More would wait in the network, and move the robot after the finger has left.
const DEAD_ZONE = 0.1;
const ARROWS = { up: "↑", left: "←", down: "↓", right: "→" };
const KEY_NAMES = { " ": "space", arrowup: "up", arrowdown: "down", arrowleft: "left", arrowright: "right" };
const STICK = /^(joy\d?)\.(?:left|right|up|down)([12])$/;

// Each finger or key that is down has an entry: its element, its `inputs` or `jog`, and where to show a refusal.
const holds = new Map();
const keyButtons = new Map();
let socket = null;
let unanswered = 0;
let lastAnswer = 0;

function connect() {
  const own = (socket = new WebSocket(`ws://${location.host}/api/pendant?token=${token}`));
  [unanswered, lastAnswer] = [0, performance.now()];
  own.onopen = send;
  own.onclose = () => socket === own && letGoOfAll();
  own.onmessage = (event) => {
    if (socket !== own) return;
    [unanswered, lastAnswer] = [unanswered - 1, performance.now()];
    const { error } = JSON.parse(event.data);
    if (error) for (const [holder, { refused }] of holds) if (refused) refused(error), letGo(holder);
  };
}

function send() {
  if (socket?.readyState !== WebSocket.OPEN) return;
  const message = { inputs: {}, jog: {} };
  for (const { inputs, jog } of holds.values()) Object.assign(message.inputs, inputs), Object.assign(message.jog, jog);
  if (!unanswered) lastAnswer = performance.now();
  unanswered += 1;
  socket.send(JSON.stringify(message));
}

function hold(holder, entry) {
  const isNew = !holds.has(holder);
  holds.set(holder, entry);
  entry.element.classList.add("down");
  if (!socket) connect();
  else if (isNew) send();
}

function letGo(holder) {
  const entry = holds.get(holder);
  if (!holds.delete(holder)) return;
  entry.element.classList.remove("down");
  send();
}

// After this, nothing moves until a control is pressed anew.
export function letGoOfAll() {
  const old = socket;
  socket = null;
  old?.close();
  for (const holder of [...holds.keys()]) letGo(holder);
}

setInterval(() => {
  if (!holds.size) return;
  const waiting = unanswered || socket?.readyState !== WebSocket.OPEN;
  if (waiting && performance.now() - lastAnswer > STALL_MS) letGoOfAll();
  else if (unanswered < MOST_UNANSWERED) send();
}, REPEAT_MS);

// `entryAt` returns what a pointer holds, and is asked again whenever that moves.
function holdByPointer(element, entryAt) {
  element.classList.add("holdable");
  element.onpointerdown = (event) => {
    if (event.button || byId("live").disabled || element.disabled) return;
    element.setPointerCapture(event.pointerId);
    hold(event.pointerId, { element, ...entryAt(event) });
  };
  element.onpointermove = (event) => holds.has(event.pointerId) && hold(event.pointerId, { element, ...entryAt(event) });
  element.oncontextmenu = (event) => event.preventDefault();
}

// The button acts for as long as a pointer, or Enter, holds it down.
export function addHoldButton(parent, properties, entry) {
  const element = add(parent, "button", { type: "button", ...properties });
  holdByPointer(element, () => entry);
  element.onkeydown = (event) => event.key === "Enter" && !event.repeat && hold(event.code, { element, ...entry });
  return element;
}

function addStick(parent, pad, number) {
  const side = number === "1" ? "Left" : "Right";
  const ariaLabel = `${side} stick${pad === "joy" ? "" : ` of gamepad ${pad.slice(3)}`}`;
  const stick = add(parent, "div", { className: "stick", role: "group", ariaLabel });
  const knob = add(stick, "span", { textContent: side[0] + pad.slice(3) });
  holdByPointer(stick, (event) => {
    const area = stick.getBoundingClientRect();
    const travel = (area.width - knob.offsetWidth) / 2;
    const offset = [event.clientX - area.left - area.width / 2, event.clientY - area.top - area.height / 2];
    const [x, y] = offset.map((part) => part / Math.max(travel, Math.hypot(...offset)));
    knob.style.setProperty("--shift", `${x * travel}px ${y * travel}px`);
    const ways = Object.entries({ left: -x, right: x, up: -y, down: y });
    const strength = (value) => Math.min(Math.max((value - DEAD_ZONE) / (1 - DEAD_ZONE), 0), 1);
    return { inputs: Object.fromEntries(ways.map(([way, value]) => [`${pad}.${way}${number}`, strength(value)])) };
  });
}

function cap(input) {
  const [device, control] = input.split(".");
  const words = control.replace(/^page|_/, (part) => (part === "_" ? " " : "page "));
  const text = ARROWS[control.replace("dpad_", "")] ?? words[0].toUpperCase() + words.slice(1);
  return device === "key" ? text : `Pad${device.slice(3)} ${text}`;
}

function addControls(inputs) {
  const parent = byId("controls");
  letGoOfAll();
  keyButtons.clear();
  const sticks = [...new Set(inputs.filter((it) => STICK.test(it)).map((it) => it.replace(STICK, "$1 $2")))].sort();
  for (const stick of sticks) addStick(parent, ...stick.split(" "));
  const [arrows, others] = ["arrows", "keys"].map((className) => add(parent, "div", { className }));
  for (const input of inputs.filter((it) => !STICK.test(it))) {
    const [device, control] = input.split(".");
    const isArrow = device === "key" && control in ARROWS;
    const properties = { textContent: cap(input), ariaLabel: device === "key" ? `Key ${control}` : cap(input) };
    const button = addHoldButton(isArrow ? arrows : others, properties, { inputs: { [input]: 1 } });
    if (isArrow) button.classList.add(`arrow-${control}`);
    keyButtons.set(input, button);
  }
}

const controls = keyedViews(byId("controls"), addControls);

function whyNothingMoves(state) {
  const { controllers } = state;
  if (!controllers.some((it) => it.listening)) return `${state.controls} has the controls.`;
  if (!controllers.some((it) => it.enabled)) return "Its controllers are switched off.";
  return state.running ? "" : "Press Run to drive.";
}

export function showPendant(state) {
  const inputs = [...new Set(state.controllers.flatMap((it) => it.inputs))];
  controls([inputs], (it) => it);
  byId("pendant").hidden = !inputs.length;
  const caps = (hint) => hint.inputs.filter((it) => it.startsWith("key.")).map(cap).join(" ");
  const hints = state.controllers.flatMap((it) => it.hints).map((it) => [caps(it), it.text].filter(Boolean).join(": "));
  putLines(byId("hints"), hints);
  // This line is never empty, since the jog buttons below it would then jump from under a finger.
  const hindrance = whyNothingMoves(state);
  put(byId("pendant-state"), hindrance || "Hold a control to drive.");
  byId("pendant-state").className = hindrance ? "warning" : "faint";
  const wanted = state.controls === robotName ? "" : robotName;
  byId("take").hidden = !(state.controls || (robotName && state.controls_shared));
  put(byId("take"), wanted ? `Drive only ${wanted}` : "Drive every robot");
  byId("take").onclick = () => request("POST", "controls", { robot: wanted }).catch(() => {}); // Polling tells of a lost link.
}

addEventListener("keydown", (event) => {
  const name = event.key.toLowerCase();
  const input = `key.${KEY_NAMES[name] ?? name}`;
  const typing = event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey;
  if (typing || !keyButtons.has(input) || byId("live").disabled) return;
  event.preventDefault();
  if (!event.repeat) hold(event.code, { element: keyButtons.get(input), inputs: { [input]: 1 } });
});
// macOS sends no release for a key that comes up while Command is down.
addEventListener("keyup", (event) => (event.key === "Meta" ? letGoOfAll() : letGo(event.code)));
for (const type of ["pointerup", "pointercancel", "lostpointercapture"]) {
  addEventListener(type, (event) => letGo(event.pointerId), true);
}
addEventListener("blur", letGoOfAll);
document.addEventListener("visibilitychange", letGoOfAll);
