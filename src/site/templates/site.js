// Filters and sorts the page's list. Without it, the page is complete and in order of damage.
const table = document.querySelector("table.list");
if (table) {
  const body = table.tBodies[0];
  const rows = [...body.rows];
  const text = (row) => [...row.cells].map((cell) => cell.textContent).join(" ");
  const words = new Map(rows.map((row) => [row, `${text(row)} ${row.dataset.words ?? ""}`.toLowerCase()]));
  const input = document.getElementById("filter");

  const filter = () => {
    const wanted = input.value.toLowerCase().split(/\s+/);
    for (const row of rows) row.hidden = !wanted.every((word) => words.get(row).includes(word));
    const shown = rows.filter((row) => !row.hidden).length;
    document.getElementById("shown").textContent = `${shown} of ${rows.length}`;
  };
  input.addEventListener("input", filter);
  filter();

  const compare = new Intl.Collator("en", { numeric: true }).compare;
  const heads = [...table.tHead.rows[0].cells];
  heads.forEach((head, column) => head.addEventListener("click", () => {
    const sign = head.ariaSort === "ascending" ? -1 : 1;
    for (const other of heads) other.ariaSort = null;
    head.ariaSort = sign > 0 ? "ascending" : "descending";
    rows.sort((a, b) => sign * compare(a.cells[column].textContent, b.cells[column].textContent));
    body.replaceChildren(...rows);
  }));
}
