// Filters and sorts the page's list. Without it, the page is complete and in order of damage.
// What is chosen is kept in the address, after the `#`, so that it can be reloaded and shared.
const table = document.querySelector("table.list");
if (table) {
  const body = table.tBodies[0];
  const heads = [...table.tHead.rows[0].cells];
  const rows = [...body.rows];
  const visibleText = (row) => [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
  const texts = new Map(rows.map((row) => [row, `${visibleText(row)} ${row.dataset.words?.toLowerCase() ?? ""}`]));
  const [words, on, only] = ["filter", "on", "only"].map((id) => document.getElementById(id));
  const compare = new Intl.Collator("en", { numeric: true }).compare;
  // This is the number of a column, from 1. It is negative for a descending order, and 0 for none.
  let order = 0;

  // The site holds no mail address. A row has each maintainer's name and a hash of their address, as in
  // `john@1a2b3c`. A whole address must have that hash; while it is being typed, the name is enough.
  const hashOf = (text) => {
    let hash = 0x811c9dc5;
    for (const byte of new TextEncoder().encode(text)) hash = Math.imul(hash ^ byte, 0x01000193);
    return (hash >>> 8).toString(16).padStart(6, "0");
  };
  const isMaintainer = (row, word) => {
    const key = `${word.split("@")[0]}@${/@.+\.\w\w/.test(word) ? hashOf(word) : ""}`;
    return word.includes("@") && ` ${row.dataset.maintainers}`.includes(` ${key}`);
  };

  const namesOf = (row) => (row.dataset.maintainers ?? "").split(" ").map((key) => key.split("@")[0]);
  const extentsOf = (row) =>
    (row.dataset.extents ?? row.querySelector("[data-extent]")?.dataset.extent ?? "").toLowerCase().split("|");
  const [names, extents] = [new Set(rows.flatMap(namesOf)), new Set(rows.flatMap(extentsOf))];

  // A maintainer's whole name means that maintainer, and words such as "i386 only" mean that place.
  // Anything else is looked for in all of a row's text.
  const filter = () => {
    const typed = words.value.toLowerCase().trim().replace(/\s+/g, " ");
    const place = [...extents].find((extent) => extent.includes(" ") && ` ${typed} `.includes(` ${extent} `));
    const wanted = typed.replace(place ?? "", "").split(" ").filter(Boolean);
    const isThere = (row) => !on?.value || row.dataset[only.checked ? "only" : "on"].split("|").includes(on.value);
    const isPort = (row, word) => row.cells[0].textContent.toLowerCase().split(/[\s/]/).includes(word);
    const has = (row, word) =>
      names.has(word)
        ? namesOf(row).includes(word) || isPort(row, word)
        : texts.get(row).includes(word) || isMaintainer(row, word);
    const matches = (row) => (!place || extentsOf(row).includes(place)) && wanted.every((word) => has(row, word));
    for (const row of rows) row.hidden = !(isThere(row) && matches(row));
    document.getElementById("shown").textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
  };

  const sort = (wanted) => {
    if (wanted === order) return;
    order = wanted;
    const column = Math.abs(order) - 1;
    heads.forEach((head, at) => (head.ariaSort = at !== column ? null : order > 0 ? "ascending" : "descending"));
    const byColumn = (a, b) => Math.sign(order) * compare(a.cells[column].textContent, b.cells[column].textContent);
    body.replaceChildren(...(heads[column] ? [...rows].sort(byColumn) : rows));
  };

  const writeAddress = () => {
    const choices = { q: words.value, on: on?.value, only: only?.checked && "yes", sort: order };
    history.replaceState(null, "", `#${new URLSearchParams(Object.entries(choices).filter(([, value]) => value))}`);
  };

  const readAddress = () => {
    const choices = new URLSearchParams(location.hash.slice(1));
    words.value = choices.get("q") ?? "";
    if (on) [on.value, only.checked] = [choices.get("on") ?? "", choices.has("only")];
    sort(Number(choices.get("sort")) || 0);
    filter();
  };

  for (const control of [words, on, only]) {
    control?.addEventListener("input", () => {
      filter();
      writeAddress();
    });
  }
  heads.forEach((head, column) => head.addEventListener("click", () => {
    sort(order === column + 1 ? -order : column + 1);
    writeAddress();
  }));
  // A browser puts its own memory of the controls back just before it shows the page.
  addEventListener("pageshow", readAddress);
  addEventListener("hashchange", readAddress);
  readAddress();
}

// Says so when the grid has columns out of sight.
const more = document.getElementById("more");
if (more) {
  const box = document.querySelector(".scroll");
  const update = () => (more.hidden = box.scrollWidth <= box.clientWidth);
  addEventListener("resize", update);
  update();
}
