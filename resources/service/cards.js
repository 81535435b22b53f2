// A card for each axis of a joint and for each winch.

const { search } = new URL(import.meta.url);
const { add, brief, byId, fixed, keyedViews, put, request, short } = await import(`./common.js${search}`);
const { addHoldButton } = await import(`./pendant.js${search}`);

const UNITS = {
  rad: { symbol: "°", size: Math.PI / 180, effort: "N·m", spring: "N·m/rad", damper: "N·m·s/rad" },
  m: { symbol: " mm", size: 1e-3, effort: "N", spring: "N/m", damper: "N·s/m" },
};
const TURN = 2 * Math.PI;

const figure = (value, decimals, unit, size = 1) => (value === null ? "—" : fixed(value / size, decimals) + unit);

// `facts` maps the class of each figure to its caption.
function addCard(parent, path, about, facts) {
  const element = add(parent, "section", { className: "card", ariaLabel: short(path) });
  element.dataset.path = path;
  const heading = add(element, "div", { className: "row" });
  add(heading, "h2", { textContent: short(path) });
  const card = { element, path, state: add(heading, "span", { className: "state" }) };
  add(element, "small", { textContent: about });
  const list = add(element, "dl");
  for (const [className, caption] of Object.entries(facts)) {
    const fact = add(list, "div");
    add(fact, "dt", { textContent: caption });
    card[className] = add(fact, "dd", { className });
  }
  card.controls = add(element, "fieldset");
  card.message = add(element, "p", { className: "message", role: "alert" });
  card.detail = add(element, "small", { className: "detail" });
  return card;
}

function say(card, text, tone) {
  put(card.message, text);
  card.message.className = `message ${tone}`;
  if (text) card.message.scrollIntoView({ block: "nearest" });
}

async function command(card, method, url, body) {
  try {
    say(card, ((await request(method, url, body)).warnings ?? []).join(" "), "warning");
  } catch (error) {
    say(card, error.message, "error");
  }
}

// `modes` maps "pos" or "vel" to its unit, and `jogs` has the captions for the two directions.
function addControls(card, url, modes, jogs, extra) {
  const name = short(card.path);
  const form = add(card.controls, "form", { className: "row" });
  // The keypads for numbers lack a minus on an iPhone, and units everywhere.
  const text = { autocapitalize: "off", autocomplete: "off", spellcheck: false, enterKeyHint: "go" };
  const entry = add(form, "input", { ...text, placeholder: "Target", ariaLabel: `${name} target` });
  const mode = add(form, "select", { ariaLabel: `${name} target's unit` });
  for (const [value, textContent] of Object.entries(modes)) add(mode, "option", { value, textContent });
  add(form, "button", { textContent: "Apply", ariaLabel: `Apply the target of ${name}` });
  form.onsubmit = (event) => {
    event.preventDefault();
    if (entry.value.trim()) command(card, "PUT", url, { [mode.value]: entry.value.trim(), ...extra });
    else say(card, "Type a target first, such as 50 or -12.5.", "error");
  };
  const row = add(card.controls, "div", { className: "row jog" });
  jogs.forEach((textContent, index) => {
    const entry = { jog: { [card.path]: index ? 1 : -1 }, refused: (text) => say(card, text, "error") };
    const button = addHoldButton(row, { textContent, ariaLabel: `${textContent} ${name}` }, entry);
    button.addEventListener("pointerdown", () => say(card, "", ""));
  });
  card.release = add(row, "button", { type: "button", textContent: "Release", ariaLabel: `Release ${name}` });
  card.release.onclick = () => command(card, "DELETE", url);
}

const jointCards = keyedViews(byId("joints"), ([joint, axis]) => {
  const about = `${joint.kind}: ${short(joint.sock)} → ${short(joint.plug)}`;
  const facts = axis ? { pos: "Position", vel: "Speed", effort: "Effort", target: "Target" } : {};
  const card = addCard(byId("joints"), (axis ?? joint).path, about, facts);
  if (axis && joint.kind !== "spring") {
    const symbol = UNITS[axis.unit].symbol.trim();
    const url = `joints/${encodeURIComponent(axis.path)}`;
    addControls(card, url, { pos: symbol, vel: `${symbol}/s` }, ["Jog −", "Jog +"], { typed: true });
  }
  return card;
});

function showAxis(card, axis, sound) {
  const unit = UNITS[axis.unit];
  const shown = (value, per = "") => figure(sound ? value : null, 1, unit.symbol + per, unit.size);
  const end = (value, infinity) => (value === null ? infinity : brief(value / unit.size));
  const span = ([low, high], per = "") =>
    low === null && high === null ? "" : `${end(low, "−∞")} to ${end(high, "∞")}${unit.symbol}${per}`;
  put(card.pos, shown(axis.pos));
  put(card.vel, shown(axis.vel, "/s"));
  put(card.effort, figure(sound ? axis.effort : null, 2, ` ${unit.effort}`));

  // A drive with no spring takes no notice of its target position.
  const target = axis.held === "pos" ? axis.held_at : axis.targetpos;
  const turns = axis.cyclic && axis.spring && sound ? Math.round((axis.pos - axis.targetpos) / TURN) : 0;
  put(card.target, axis.spring ? shown(target) : axis.damper ? shown(axis.targetvel, "/s") : "none");
  const most = axis.flim === null ? "" : `${brief(axis.flim)} ${unit.effort}`;
  const limits = [span(axis.range), span(axis.vrange, "/s"), most].filter(Boolean).join(", ");
  const lines = [
    turns && `It takes the shorter way, so its target is ${shown(target + turns * TURN)} on this turn.`,
    limits && `Limits: ${limits}`,
    (axis.spring || axis.damper) && `Drive: ${brief(axis.spring)} ${unit.spring}, ${brief(axis.damper)} ${unit.damper}`,
  ];
  put(card.detail, lines.filter(Boolean).join("\n"));
  if (card.release) card.release.disabled = !axis.held;
}

function stateOf(joint, axis, sound) {
  if (joint.broken || !joint.enabled) return joint.broken ? "broken" : "disabled";
  if (sound && joint.gap > 1e-3) return `gap ${fixed(joint.gap * 1e3, 1)} mm`;
  return axis?.held ? "held" : axis?.held_with ? `held with ${short(axis.held_with)}` : "";
}

const winchCards = keyedViews(byId("winches"), ({ path }) => {
  const facts = { paid: "Paid out", force: "Force", stored: "On the drum", target: "Target" };
  const card = addCard(byId("winches"), path, "winch: a positive speed pays out", facts);
  addControls(card, `winches/${encodeURIComponent(path)}`, { vel: "m/s" }, ["Haul in", "Pay out"]);
  return card;
});

function showWinch(card, winch, sound) {
  const force = (value) => (Math.abs(value) >= 1e3 ? figure(value, 2, " kN", 1e3) : figure(value, 2, " N"));
  put(card.paid, figure(sound ? winch.paid_out : null, 3, " m"));
  put(card.force, force(sound ? winch.force : null));
  put(card.stored, figure(sound ? winch.stored : null, 2, " m"));
  put(card.target, figure(winch.targetvel, 2, " m/s"));
  put(card.state, winch.stored !== null && winch.stored <= 1e-6 ? "empty" : winch.held ? "held" : "");
  const limits = Object.entries({ motor: winch.flim, brake: winch.brake }).filter(([, most]) => most !== null);
  put(card.detail, limits.length ? `Limits: ${limits.map(([name, most]) => `${name} ${force(most)}`).join(", ")}` : "");
  card.release.disabled = !winch.held;
}

export function showCards(state) {
  const sound = !state.failure;
  // A spring with six axes gets one card, as a joint with no axis does. Those come after the cards that can be driven.
  const axesOf = ({ kind, axes }) => (!axes.length || (kind === "spring" && axes.length > 1) ? [null] : axes);
  const lines = state.joints.flatMap((joint) => axesOf(joint).map((axis) => [joint, axis]));
  lines.sort(([, one], [, other]) => !one - !other);
  const key = ([joint, axis]) => [(axis ?? joint).path, joint.kind, joint.sock, joint.plug, axis?.unit];
  jointCards(lines, key).forEach((card, index) => {
    const [joint, axis] = lines[index];
    if (axis) showAxis(card, axis, sound);
    put(card.state, stateOf(joint, axis, sound));
    card.controls.disabled = joint.broken || !joint.enabled;
  });
  winchCards(state.winches, (it) => it.path).forEach((card, index) => showWinch(card, state.winches[index], sound));
}
