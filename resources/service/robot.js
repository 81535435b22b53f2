// A robot's page. Everything from the service goes in as textContent, so a name is never read as HTML.

const token = new URLSearchParams(location.search).get("token");
const byId = (id) => document.getElementById(id);
const robotName = decodeURIComponent(location.pathname.slice("/robots/".length));
const UNITS = {
  rad: { symbol: "°", size: Math.PI / 180, effort: "N·m", spring: "N·m/rad", damper: "N·m·s/rad" },
  m: { symbol: " mm", size: 1e-3, effort: "N", spring: "N/m", damper: "N·s/m" },
};
const rows = new Map();
let running = false;
let lost = false;

async function call(method, path, body) {
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch(`/api/${path}`, { method, headers, body: body && JSON.stringify(body) });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function showError(text) {
  byId("error").textContent = text;
  byId("error").hidden = !text;
}

async function act(action) {
  try {
    await action();
    showError("");
  } catch (error) {
    showError(error.message);
  }
}

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// Writing the same text again would undo the user's selection.
function put(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const fixed = (value, decimals) => (Number(value.toFixed(decimals)) + 0).toFixed(decimals).replace("-", "−");
const brief = (value) => String(Number(value.toPrecision(4))).replace("-", "−");
const short = (path) => (path.startsWith(`${robotName}/`) ? path.slice(robotName.length + 1) : path);

function addControls(cell, axis) {
  const unit = UNITS[axis.unit];
  const url = `joints/${encodeURIComponent(axis.path)}`;
  const form = add(cell, "form");
  const entry = add(form, "input", { inputMode: "decimal", ariaLabel: `${short(axis.path)} target` });
  const mode = add(form, "select", { ariaLabel: `${short(axis.path)} position or speed` });
  add(mode, "option", { value: "pos", textContent: unit.symbol.trim() });
  add(mode, "option", { value: "vel", textContent: `${unit.symbol.trim()}/s` });
  add(form, "button", { textContent: "Apply" });
  form.onsubmit = (event) => {
    event.preventDefault();
    act(() => {
      const typed = entry.value.trim().replace("−", "-");
      if (!typed || !Number.isFinite(Number(typed))) {
        throw new Error(`${short(axis.path)}: type a number, such as 50 or -12.5.`);
      }
      return call("PUT", url, { [mode.value]: Number(typed) * unit.size });
    });
  };
  const release = add(form, "button", { type: "button", textContent: "Release", disabled: true });
  release.onclick = () => act(() => call("DELETE", url));
  return release;
}

function makeRow(joint, axis) {
  const path = (axis ?? joint).path;
  const element = add(byId("joints"), "tr");
  element.dataset.path = path;
  const name = add(element, "th", { scope: "row", textContent: short(path) });
  add(name, "small", { textContent: `${joint.kind}: ${short(joint.sock)} → ${short(joint.plug)}` });
  const row = {};
  for (const className of ["pos", "vel", "effort", "target", "set", "limits", "drive", "state"]) {
    row[className] = add(element, "td", { className });
  }
  if (axis) row.release = addControls(row.set, axis);
  rows.set(path, row);
  return row;
}

function showAxis(row, axis) {
  const unit = UNITS[axis.unit];
  const shown = (value, per = "") => (value === null ? "—" : fixed(value / unit.size, 1) + unit.symbol + per);
  const span = ([low, high], per = "") =>
    low === null && high === null
      ? ""
      : `${low === null ? "−∞" : brief(low / unit.size)} to ${high === null ? "∞" : brief(high / unit.size)}${unit.symbol}${per}`;
  put(row.pos, shown(axis.pos));
  put(row.vel, shown(axis.vel, "/s"));
  put(row.effort, axis.effort === null ? "—" : `${fixed(axis.effort, 2)} ${unit.effort}`);
  put(row.target, `${shown(axis.targetpos)}\n${shown(axis.targetvel, "/s")}`);
  const most = axis.flim === null ? "" : `${brief(axis.flim)} ${unit.effort}`;
  put(row.limits, [span(axis.range), span(axis.vrange, "/s"), most].filter(Boolean).join("\n") || "none");
  put(row.drive, `${brief(axis.spring)} ${unit.spring}\n${brief(axis.damper)} ${unit.damper}`);
  row.release.disabled = !axis.held;
}

function showSummary(robot) {
  const vector = (values, unit) => `${values.map((value) => (value === null ? "—" : fixed(value, 3))).join("  ")} ${unit}`;
  const facts = [["Mass", `${brief(robot.mass)} kg`], ["Centre of mass", vector(robot.com, "m")]];
  if (robot.base) {
    facts.push(["Base position", vector(robot.base.trn, "m")], ["Orientation (w x y z)", vector(robot.base.rot, "")]);
    facts.push(["Velocity", vector(robot.base.vel, "m/s")]);
  }
  facts.forEach(([name, value], index) => {
    let fact = byId("summary").children[index];
    if (!fact) {
      fact = add(byId("summary"), "div");
      add(fact, "dt", { textContent: name });
      add(fact, "dd");
    }
    put(fact.lastChild, value);
  });
}

function showNotices(notices) {
  const list = byId("notices");
  while (list.children.length > notices.length) list.lastChild.remove();
  notices.forEach((notice, index) => put(list.children[index] ?? add(list, "p"), notice.message));
}

function show(robot) {
  running = robot.running;
  put(byId("run"), running ? "Stop" : "Run");
  put(byId("clock"), `t = ${robot.time.toFixed(running ? 2 : 3)} s, ${running ? "running" : "stopped"}`);
  showSummary(robot);
  showNotices(robot.notices);
  const lines = robot.joints.flatMap((joint) => (joint.axes.length ? joint.axes : [null]).map((axis) => [joint, axis]));
  const paths = lines.map(([joint, axis]) => (axis ?? joint).path);
  if (paths.length !== rows.size || !paths.every((path) => rows.has(path))) {
    rows.clear();
    byId("joints").replaceChildren();
  }
  lines.forEach(([joint, axis], index) => {
    const row = rows.get(paths[index]) ?? makeRow(joint, axis);
    if (axis) showAxis(row, axis);
    const gap = joint.gap > 1e-3 ? `gap ${fixed(joint.gap * 1e3, 1)} mm` : "";
    put(row.state, joint.broken ? "broken" : !joint.enabled ? "disabled" : gap || (axis?.held ? "held" : "enabled"));
  });
}

async function follow() {
  try {
    if (!document.hidden) {
      show(await call("GET", `robots/${encodeURIComponent(robotName)}`));
      if (lost) showError("");
      lost = false;
    }
  } catch (error) {
    lost = true;
    showError(error instanceof TypeError ? "The service does not answer. These values are the last that it sent." : error.message);
  }
  setTimeout(follow, lost ? 1000 : 100);
}

byId("run").onclick = () => act(() => call("POST", running ? "stop" : "run"));
byId("step").onclick = () => act(() => call("POST", "step"));
byId("reset").onclick = () => act(() => call("POST", "reset"));
follow();
