// Requests and text. Everything from the service goes in as textContent, so a name is never read as HTML.

export const token = new URLSearchParams(location.search).get("token");
export const byId = (id) => document.getElementById(id);
export const robotName = byId("name").dataset.robot;
const TIMEOUT_MS = 3000;

// The service did not answer, or is not the one that gave out this page's token.
export class LinkError extends Error {}

export async function request(method, path, body, read = (response) => response.json()) {
  let response, answer;
  try {
    response = await fetch(`/api/${path}`, {
      method,
      headers: { Authorization: `Bearer ${token}` },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    answer = await (response.ok ? read(response) : response.json());
  } catch {
    throw new LinkError("The service does not answer.");
  }
  if (response.status === 401) throw new LinkError("The service has restarted. Open its new link.");
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// Writing the same text again would undo the user's selection, and have a screen reader say it again.
export function put(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function putLines(list, lines) {
  while (list.children.length > lines.length) list.lastChild.remove();
  lines.forEach((line, index) => put(list.children[index] ?? add(list, "p"), line));
}

// Keeps a view for each key, in `parent`. All are made again when the keys change.
export function keyedViews(parent, make) {
  let views = [];
  let known = "[]";
  return (items, key) => {
    const keys = JSON.stringify(items.map(key));
    if (keys !== known) {
      parent.replaceChildren();
      [views, known] = [items.map(make), keys];
    }
    return views;
  };
}

export const fixed = (value, decimals) => (Number(value.toFixed(decimals)) + 0).toFixed(decimals).replace("-", "−");
export const brief = (value) => String(Number(value.toPrecision(4))).replace("-", "−");
export const short = (path) => (robotName && path.startsWith(`${robotName}/`) ? path.slice(robotName.length + 1) : path);
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
