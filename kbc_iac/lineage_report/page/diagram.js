// Draws tables and jobs as cards, with wires between them.

const byId = (id) => document.getElementById(id);
const IS_SMALL = wholes.length <= 40; // then every column has room, and so does the rest beside a path
const nodeOf = new WeakMap(); // for each button that chooses a node
let drawn = { size: { width: 0, height: 0 }, elements: new Map() };

/** Every name reaches the page through here, as a text node. So none can be taken for markup. */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

function buttonFor(node, className, ...children) {
  const button = element("button", className, ...children);
  nodeOf.set(button, node);
  return button;
}

const classesOf = (mark) => (mark ? `lit ${mark.side} ${mark.isCertain ? "" : "possible"}` : "");

/** Lets a long id wrap after a dot or an underscore. */
const wrappable = (text) => text.split(/(?<=[._])/).flatMap((part) => [part, document.createElement("wbr")]);

function draw(path, onlyPath) {
  const isNarrowed = Boolean(path) && onlyPath;
  const wired = [...new Set([...(isNarrowed ? [] : wholeEdges), ...(path?.edges.keys() ?? [])])];
  const elements = new Map(); // the title or the row of each node that is drawn
  const boxes = new Map((isNarrowed ? path.wholes : wholes).map((node) => [node, { card: card(node, path, elements) }]));
  byId("cards").replaceChildren(...[...boxes.values()].map((box) => box.card));
  byId("canvas").classList.toggle("has-path", Boolean(path));

  // Everything is measured before anything moves, since each change in between would cost a new layout.
  const middles = new Map([...elements].map(([node, row]) => [node, row.offsetTop + row.offsetHeight / 2]));
  for (const [node, box] of boxes) {
    const litParts = isNarrowed ? node.parts.filter((part) => path.nodes.has(part)) : [];
    const anchor = mean((litParts.length ? litParts : [node]).map((each) => middles.get(each)));
    Object.assign(box, { width: box.card.offsetWidth, height: box.card.offsetHeight, anchor });
  }
  const links = wired.map((edge) => [boxes.get(edge.source.whole), boxes.get(edge.target.whole)]);
  drawn = { size: layOut([...boxes.values()], links), elements };
  placeCards([...boxes.values()]);
  drawWires(wired, path, (node) => {
    const box = boxes.get(node.whole);
    return { left: box.x, right: box.x + box.width, y: box.y + middles.get(node) };
  });
}

function placeCards(boxes) {
  for (const { card, x, y, height } of boxes) {
    // With its height known, the browser can skip a card that is out of sight.
    Object.assign(card.style, { left: `${x}px`, top: `${y}px`, height: `${height}px`, contentVisibility: "auto" });
  }
  boxes.sort((a, b) => a.x - b.x || a.y - b.y); // the order that the Tab key follows
  byId("cards").replaceChildren(...boxes.map((box) => box.card));
}

function card(node, path, elements) {
  const markOf = (each) => path?.nodes.get(each);
  const marks = [node, ...node.parts].map(markOf).filter(Boolean);
  const isOpen = IS_SMALL || (path?.starts.length <= data.environments.length && marks.some(isChosen));
  const parts = node.parts.filter((part) => markOf(part) || (isOpen && part.kind === "column"));
  elements.set(node, title(node, markOf(node)));
  for (const part of parts) elements.set(part, row(part, markOf(part)));
  const mark = marks.find(isChosen) ?? marks.find((each) => each.isCertain) ?? marks[0];
  const rows = [node, ...parts].map((each) => elements.get(each));
  const rest = node.kind === "table" && restOf(node, parts.length);
  return element("div", `card ${node.kind} ${classesOf(mark)}`, ...rows, rest && element("p", "row rest", rest));
}

const isChosen = (mark) => mark.side === "chosen";

function title(node, mark) {
  const dot = node.kind === "table" ? node.name.lastIndexOf(".") : -1;
  const environment = data.environments.length > 1 ? `${node.environment}: ` : "";
  const button = buttonFor(
    node,
    `title ${classesOf(mark)}`,
    ...wrappable(node.name.slice(dot + 1)),
    element("small", "", environment, node.component ?? node.name.slice(0, Math.max(dot, 0))),
    node.notAnalysed && element("small", "warning", "not analysed"),
  );
  button.title = fullName(node);
  return button;
}

function row(part, mark) {
  if (part.kind === "step") return element("p", `row ${classesOf(mark)}`, ...wrappable(mark.place.split("/").at(-1)));
  return buttonFor(part, `row ${classesOf(mark)} ${part.isKnown ? "" : "unconfirmed"}`, ...wrappable(part.name));
}

/** Says what a table has beyond the rows that are drawn. */
function restOf(table, drawnRows) {
  const hidden = table.parts.length - drawnRows;
  if (!drawnRows) return "";
  if (hidden) return `${table.isComplete ? "" : "at least "}${hidden} more`;
  return table.isComplete ? "" : "and maybe more";
}

/** Draws one SVG path for all the wires that look alike, which is far quicker than one for each. */
function drawWires(wired, path, endsOf) {
  const curves = new Map();
  for (const edge of wired) {
    const look = classesOf(path?.edges.get(edge)) || (edge.isCertain ? "" : "possible");
    const [from, to] = [endsOf(edge.source), endsOf(edge.target)];
    const bend = to.left > from.right ? Math.min((to.left - from.right) / 2, 120) : 90;
    const curve = `M${from.right} ${from.y}C${from.right + bend} ${from.y} ${to.left - bend} ${to.y} ${to.left} ${to.y}`;
    curves.set(look, (curves.get(look) ?? "") + curve);
  }
  const svg = byId("wires");
  svg.replaceChildren(...[...curves].map(([look, d]) => {
    const wire = document.createElementNS(svg.namespaceURI, "path");
    wire.setAttribute("class", look);
    wire.setAttribute("d", d);
    return wire;
  }));
}

function setZoom(zoom) {
  byId("zoom").value = zoom; // which rounds it, and keeps it in range
  const scale = Number(byId("zoom").value);
  byId("canvas").style.transform = `scale(${scale})`;
  Object.assign(byId("extent").style, { width: `${drawn.size.width * scale}px`, height: `${drawn.size.height * scale}px` });
}
