// Fills the sidebar: with what a search finds, or with the direct neighbours of what is chosen.

const MAX_LISTED = 100;
const searchable = nodes
  .filter((node) => node.kind !== "step")
  .map((node) => ({ node, text: fullName(node).toLowerCase() }));

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const countOf = (kind, among) => counted(among.filter((node) => node.kind === kind).length, kind);

function fillSidebar(status, ...children) {
  byId("status").textContent = status;
  byId("panel").replaceChildren(...children.filter(Boolean));
  byId("panel").scrollTop = 0;
}

function entry(node, ...remarks) {
  const lines = remarks.filter(Boolean).map((remark) => element("small", "", remark));
  return buttonFor(node.kind === "step" ? node.whole : node, "", ...wrappable(fullName(node)), ...lines);
}

function listMatches(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const isMatch = ({ node, text }) => (words.length ? words.every((word) => text.includes(word)) : node.kind === "table");
  // A table comes before its columns, unless a column has the very name that was typed.
  const rank = ({ node, text }) => (`.${text}`.endsWith(`.${words.at(-1)}`) ? 0 : 2) + (isWhole(node) ? 0 : 1);
  const found = searchable.filter(isMatch).sort((a, b) => rank(a) - rank(b));
  const status = found.length > MAX_LISTED ? `The first ${MAX_LISTED} of ${found.length.toLocaleString("en")}` : `${found.length} found`;
  fillSidebar(status, ...found.slice(0, MAX_LISTED).map(({ node }) => entry(node, words.length && node.kind)));
}

function describe(name, path) {
  const reasons = path.starts.filter((node) => node.notAnalysed).map((node) => `Not analysed: ${node.notAnalysed}`);
  fillSidebar(
    `${countOf("table", path.wholes)} and ${countOf("job", path.wholes)} on this path`,
    element("h2", "", ...wrappable(name)),
    ...reasons.map((reason) => element("p", "", reason)),
    ...DIRECTIONS.flatMap((side) => neighbours(path.starts, side)),
  );
}

function neighbours(starts, side) {
  const entries = starts.flatMap((node) => node[side]).flatMap((edge) => entriesAlong(edge, side));
  const heading = element("h3", side, side === "upstream" ? "Comes from" : "Goes to");
  return [heading, ...(entries.length ? entries : [element("p", "", "Nothing in these files.")])];
}

/** A step says little by itself, so the columns on its far side are listed in its place. */
function entriesAlong(edge, side) {
  const next = endOf(edge, side);
  const beyond = next.kind === "step" ? next[side].filter((onward) => !isWhole(endOf(onward, side))) : [];
  const how = (isCertain) => [isCertain ? "" : "possibly", edge.note].filter(Boolean).join(", ");
  if (!beyond.length) return [entry(next, how(edge.isCertain), edge.place)];
  return beyond.map((onward) => (
    entry(endOf(onward, side), how(edge.isCertain && onward.isCertain), `by ${fullName(next)}`, edge.place)
  ));
}
