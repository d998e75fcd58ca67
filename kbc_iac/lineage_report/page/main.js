// Holds what is chosen, and answers the mouse and the keyboard.

const SMALLEST_READABLE_ZOOM = 0.7;
let chosen = null; // {name, path}
let ownZoom = null; // until the user sets it, the zoom fits the diagram to the window

function choose(name, starts) {
  chosen = starts.length ? { name, path: pathThrough(starts) } : null;
  byId("search").value = "";
  showSidebar();
  showDiagram();
}

function showSidebar() {
  const query = byId("search").value;
  if (chosen && !query.trim()) describe(chosen.name, chosen.path);
  else listMatches(query);
}

function showDiagram() {
  draw(chosen?.path, byId("only-path").checked);
  const zoomToFit = Math.floor((20 * byId("viewport").clientWidth) / drawn.size.width) / 20;
  setZoom(ownZoom ?? Math.min(1, Math.max(SMALLEST_READABLE_ZOOM, zoomToFit)));
  const start = drawn.elements.get(chosen?.path.starts[0]) ?? byId("cards").firstChild;
  start?.scrollIntoView({ block: "center", inline: "center" });
}

function chooseBy(button) {
  const node = nodeOf.get(button);
  choose(fullName(node), [node]);
  drawn.elements.get(node).focus();
}

/** While the whole project is drawn, what is clicked stays under the pointer, though the cards around it move. */
function chooseInDiagram(button) {
  const before = button.getBoundingClientRect();
  chooseBy(button);
  const after = drawn.elements.get(nodeOf.get(button)).getBoundingClientRect();
  if (!byId("only-path").checked) byId("viewport").scrollBy(after.left - before.left, after.top - before.top);
}

function zoomAboutMiddle() {
  const [view, extent] = [byId("viewport"), byId("extent")];
  const x = (view.scrollLeft + view.clientWidth / 2) / extent.offsetWidth;
  const y = (view.scrollTop + view.clientHeight / 2) / extent.offsetHeight;
  ownZoom = byId("zoom").value;
  setZoom(ownZoom);
  view.scrollTo(x * extent.offsetWidth - view.clientWidth / 2, y * extent.offsetHeight - view.clientHeight / 2);
}

function onButton(container, handle) {
  byId(container).addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (button) handle(button);
  });
}

function moveInList(event) {
  const stops = [byId("search"), ...byId("panel").querySelectorAll("button")];
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (move) {
    event.preventDefault();
    stops[stops.indexOf(event.target) + move]?.focus();
  } else if (event.key === "Enter" && event.target === stops[0]) {
    event.preventDefault();
    stops[1]?.click();
  }
}

function onShortcut(event) {
  const search = byId("search");
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  } else if (event.key === "Escape" && !(event.target === search && search.value)) {
    choose("", []);
    search.focus();
  }
}

onButton("cards", chooseInDiagram);
onButton("panel", chooseBy);
byId("clear").addEventListener("click", () => choose("", []));
byId("only-path").addEventListener("change", showDiagram);
byId("search").addEventListener("input", showSidebar);
byId("zoom").addEventListener("input", zoomAboutMiddle);
document.querySelector("aside").addEventListener("keydown", moveInList);
document.addEventListener("keydown", onShortcut);

byId("summary").textContent = `${data.environments.join(", ")}: ${countOf("table", wholes)} and ${countOf("job", wholes)}`;
byId("only-path").checked = !IS_SMALL;
choose(data.subject?.name, data.subject?.nodes.map((number) => nodes[number]) ?? []);
