"use strict";
// All that comes from a document goes into the page as text nodes, never as markup.

const MOST_CHARACTERS = 1_000_000;
const MOST_ITEMS = 1000;
const byId = (id) => document.getElementById(id);
let file = null;
let running = null;

function say(message, bad = false) {
  byId("status").textContent = message;
  byId("status").classList.toggle("bad", bad);
}

function list(id, items) {
  const shown = items.slice(0, MOST_ITEMS);
  if (shown.length < items.length) shown.push(["…", `${items.length - shown.length} more`]);
  byId(id).hidden = !items.length;
  byId(id).querySelector("ul").replaceChildren(...shown.map(([lead, rest]) => {
    const item = document.createElement("li");
    const name = document.createElement("bdi");
    name.textContent = lead;
    item.append(name, `: ${rest}`);
    return item;
  }));
}

function show(result, to) {
  const children = result.children ?? [];
  const path = (child) =>
    (child.parent === null ? "" : `${path(children[child.parent])} / `) + (child.name ?? "no name");
  const inAll = (key, describe) => [result, ...children].flatMap((each) =>
    (each[key] ?? []).map((item) => describe(item, each === result ? "" : ` (in ${path(each)})`)));
  const pages = (numbers) =>
    numbers.length ? ` (page ${numbers.slice(0, 20).join(", ")}${numbers[20] ? ", …" : ""})` : "";
  list("active", inAll("active", (item, where) => [item.kind, item.detail + where]));
  list("warnings", inAll("warnings", (item, where) => [item.code, item.message + pages(item.pages) + where]));
  list("metadata", Object.entries(result.metadata ?? {}));
  list("children", children.map((child) => [
    path(child),
    child.reason ? `${child.reason}, ${child.message}` : `${child.format}, ${child.size.toLocaleString()} bytes`,
  ]));
  const text = result.text ?? "";
  byId("result").hidden = !text;
  byId("text").textContent = text.slice(0, MOST_CHARACTERS)
    + (text.length > MOST_CHARACTERS ? "\n… Save it to see the rest." : "");
  const save = byId("save");
  URL.revokeObjectURL(save.href);
  save.href = URL.createObjectURL(new Blob([text], { type: "text/plain;charset=utf-8" }));
  save.download = file.name + (to === "markdown" ? ".md" : ".txt");
}

function headers() {
  const token = byId("token").value.trim();
  const password = new TextEncoder().encode(byId("password").value);
  return {
    ...(token && { Authorization: `Bearer ${token}` }),
    ...(password.length && { Password: String.fromCharCode(...password) }),
  };
}

async function read() {
  if (!file) return;
  running?.abort();
  const { signal } = running = new AbortController();
  const to = byId("form").elements.to.value;
  const body = new FormData();
  body.append("file", file);
  show({}, to);
  say(`Reading ${file.name}…`);
  try {
    const response = await fetch(`v1/extract?to=${to}`, { method: "POST", body, headers: headers(), signal });
    const result = await response.json();
    show(result, to);
    byId("again").hidden = response.ok;
    if (response.ok) {
      say(`${file.name}: ${result.format}, ${result.page_count} page${result.page_count === 1 ? "" : "s"}`);
    } else if (result.reason === "unauthorized") {
      ask("token");
      say("This server needs its token.", true);
    } else {
      if (result.reason === "encrypted") ask("password");
      say(`${file.name}: ${result.reason}: ${result.message}`, true);
    }
  } catch (error) {
    if (signal.aborted) return;
    byId("again").hidden = false;
    say(`The server gave no answer (${error.message}).`, true);
  }
}

function ask(id) {
  byId(`${id}-field`).hidden = false;
  byId(id).focus();
}

function choose(chosen) {
  if (!chosen) return;
  file = chosen;
  byId("password").value = ""; // the next file's reader must not learn it
  read();
}

byId("file").addEventListener("change", (event) => choose(event.target.files[0]));
byId("form").addEventListener("change", (event) => event.target.name === "to" && read());
byId("form").addEventListener("submit", (event) => { event.preventDefault(); read(); });
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    event.preventDefault(); // or the browser would open the file itself
    byId("drop").classList.toggle("over", name === "dragover");
    if (name === "drop") choose(event.dataTransfer.files[0]);
  });
}
