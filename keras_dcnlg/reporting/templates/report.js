"use strict";
// The data reaches the page only as text nodes, so markup in it cannot run.
const PAGE = 50;
const outputs = JSON.parse(document.getElementById("data").textContent);
const [form, list, more, count] = ["filters", "outputs", "more", "count"].map((id) => document.getElementById(id));
const fields = form.elements;
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("_", " ").toLowerCase();
const patterns = [...document.querySelectorAll(".pattern")].map((node) => node.textContent);
let matches = [];

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function article(output) {
  const value = (text) => (output.missing.includes(text) ? element("span", "missing", text) : text);
  const triples = output.triples.map(([subject, relation, object]) =>
    element("div", "", value(subject), ` | ${relation} | `, value(object)),
  );
  const text = output.pieces.map(([run, said]) =>
    said ? Object.assign(element("mark", "", run), { title: said }) : run,
  );
  const facts = [
    output.id,
    output.category !== "(none)" && output.category,
    `expert ${output.expert}`,
    output.chrf !== null && `chrF++ ${output.chrf.toFixed(1)}`,
    `score ${output.score.toFixed(2)}`,
    output.missing.length && `${output.missing.length} missing`,
    output.truncated && "truncated",
    output.approved && "approved",
  ];
  const references = output.references.slice(0, 3).map((reference) => element("p", "reference", reference));
  const doubts = output.review.map(([, words]) => element("p", "doubt", words));
  const used = output.patterns.map((number) => element("p", "used", `${number}. ${patterns[number - 1]}`));
  return element(
    "article",
    "",
    element("div", "facts", facts.filter(Boolean).join(" · ")),
    element("div", "triples", ...triples),
    element("div", "", element("p", "text", ...text), ...doubts, ...used, ...references),
  );
}

function showMore() {
  list.append(...matches.slice(list.children.length, list.children.length + PAGE).map(article));
  more.hidden = list.children.length >= matches.length;
}

function inGroup(output, name) {
  const chosen = fields[name].value;
  return !chosen || output[name] === chosen || (name === "expert" && output.expert.startsWith(`${chosen}.`));
}

function filter() {
  const words = folded(fields.search.value).split(/\s+/);
  matches = outputs.filter(
    (output) =>
      ["category", "size", "expert"].every((name) => inGroup(output, name)) &&
      (!fields.review.value || output.reasons.includes(fields.review.value)) &&
      (!fields.pattern.value || output.patterns.includes(Number(fields.pattern.value))) &&
      (!fields.faulty.checked || output.missing.length) &&
      words.every((word) => output.searched.includes(word)),
  );
  if (fields.order.value === "best") matches.reverse();
  if (fields.order.value === "given") matches.sort((a, b) => a.row - b.row);
  count.textContent = `${matches.length.toLocaleString("en")} of ${outputs.length.toLocaleString("en")}`;
  list.replaceChildren();
  showMore();
}

for (const output of outputs) {
  const text = output.pieces.map(([run]) => run).join("");
  output.searched = folded([output.id, text, ...output.triples.flat(), ...output.references].join("\n"));
  output.reasons = [output.review.length ? "in doubt" : "passed", ...output.review.map(([reason]) => reason)];
}
const reasons = new Set(["in doubt", "passed", ...outputs.flatMap((output) => output.reasons).sort()]);
fields.review.append(new Option("all", ""), ...[...reasons].map((reason) => new Option(reason, reason)));
for (const name of ["category", "size", "expert"]) {
  const labels = new Set(outputs.map((output) => output[name]));
  if (name === "expert") for (const path of labels) labels.add(path.replace(/\.\d+$/, ""));
  const sorted = [...labels].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  fields[name].append(new Option("all", ""), ...sorted.map((label) => new Option(label, label)));
}
fields.pattern.append(new Option("all", ""), ...patterns.map((text, at) => new Option(`${at + 1}. ${text}`, at + 1)));
for (const button of document.querySelectorAll("#pattern-list button")) {
  button.addEventListener("click", () => {
    fields.pattern.value = button.value;
    filter();
    document.getElementById("texts").scrollIntoView();
  });
}
form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", showMore);
filter();
