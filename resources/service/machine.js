// The page of a robot or of the scene. Its modules are imported by name and token, since every request needs that.

const [common, { showCards }, { showPendant, letGoOfAll }, { showCameras }] = await Promise.all(
  ["common", "cards", "pendant", "camera"].map((name) => import(`./${name}.js${new URL(import.meta.url).search}`)),
);
const { LinkError, add, brief, byId, fixed, pause, put, putLines, request, robotName } = common;

let last = null;
let lost = false;

function showSummary(robot) {
  const vector = (values, unit) => (robot.failure ? "—" : `${values.map((it) => fixed(it ?? NaN, 3)).join("  ")} ${unit}`);
  const facts = [["Mass", `${brief(robot.mass)} kg`], ["Centre of mass", vector(robot.com, "m")]];
  if (robot.base) {
    facts.push(["Base position", vector(robot.base.trn, "m")], ["Orientation (w x y z)", vector(robot.base.rot, "")]);
    facts.push(["Velocity", vector(robot.base.vel, "m/s")]);
  }
  byId("facts").hidden = false;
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

function show(state) {
  last = state;
  put(byId("run"), state.running ? "Stop" : "Run");
  const doing = state.failure ? "failed" : state.running ? "running" : "stopped";
  put(byId("clock"), `t = ${state.time.toFixed(state.running ? 2 : 3)} s, ${doing}`);
  put(byId("failure"), state.failure ?? "");
  const faults = state.controllers.filter((it) => it.fault).map((it) => `${it.path}: ${it.fault}`);
  putLines(byId("notices"), [...faults, ...state.notices.map((it) => it.message)]);
  if (robotName) showSummary(state);
  showCameras(state);
  showPendant(state);
  showCards(state);
}

function setLost(error) {
  if (error) {
    letGoOfAll();
    put(byId("clock"), error instanceof LinkError ? "No connection" : "No state");
    put(byId("error"), error.message + (last ? ` These figures are from t = ${last.time.toFixed(2)} s.` : ""));
  } else if (lost) {
    put(byId("error"), "");
  }
  lost = byId("live").disabled = Boolean(error);
}

async function transport(verb) {
  try {
    await request("POST", verb);
    put(byId("error"), "");
  } catch (error) {
    put(byId("error"), error.message);
  }
}

// While the state is unknown, the button stops and never starts.
byId("run").onclick = () => transport(last?.running || lost ? "stop" : "run");
byId("step").onclick = () => transport("step");
byId("reset").onclick = () => transport("reset");

for (;;) {
  try {
    if (!document.hidden) {
      show(await request("GET", robotName ? `robots/${encodeURIComponent(robotName)}` : "scene"));
      setLost(null);
    }
  } catch (error) {
    setLost(error);
    put(byId("run"), "Stop");
  }
  await pause(lost ? 1000 : 100);
}
