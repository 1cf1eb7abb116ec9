// Calls to the server. The key is kept in localStorage, which unlike a cookie belongs to this port alone.

export class Refusal extends Error {
  constructor(status, { error, conflict }) {
    super(error);
    Object.assign(this, { status, conflict });
  }
}

async function send(method, url, body) {
  const headers = { Authorization: `Bearer ${localStorage.getItem("key")}`, "Content-Type": "application/json" };
  let response;
  try {
    response = await fetch(url, { method, headers, body: JSON.stringify(body) });
  } catch {
    throw new Refusal(0, { error: "The server does not answer, so this may be out of date. Start it with px0 ui." });
  }
  const answer = await response.json();
  if (!response.ok) throw new Refusal(response.status, answer);
  return answer;
}

export function queryOf(values) {
  const given = Object.entries(values).filter(([, value]) => value !== null && value !== undefined && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

export const get = (path, query = {}) => send("GET", `/api/v1${path}${queryOf(query)}`);
export const call = (method, path, body) => send(method, `/api/v1${path}`, body);
export const post = (path, body) => call("POST", path, body);

export async function signIn(code) {
  localStorage.setItem("key", (await send("POST", "/session", { code })).key);
}

// A thing's path is the same in the API and, after "#", in the page.
export const workflowPath = (id) => `/workflows/${encodeURIComponent(id)}`;
export const runPath = (id) => `/runs/${encodeURIComponent(id)}`;
