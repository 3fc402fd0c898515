// Makes tables sortable. The order is kept in the URL, as ?sort=2 or ?sort=-2.
for (const table of document.querySelectorAll("table.sortable")) {
  const headers = [...table.tHead.rows[0].cells];

  const sort = (order) => {
    const column = Math.abs(order) - 1;
    const text = (row) => row.cells[column].dataset.value ?? row.cells[column].textContent;
    const isNumber = headers[column].classList.contains("number");
    const rows = [...table.tBodies[0].rows].sort((first, second) => {
      const [a, b] = [text(first), text(second)];
      if (!a || !b) return !a - !b; // blanks last
      return Math.sign(order) * (isNumber ? a - b : a.localeCompare(b));
    });
    table.tBodies[0].append(...rows);
    headers.forEach((header) => header.removeAttribute("aria-sort"));
    headers[column].setAttribute("aria-sort", order > 0 ? "ascending" : "descending");
  };

  headers.forEach((header, column) => {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    button.addEventListener("click", () => {
      const order = (column + 1) * (header.getAttribute("aria-sort") === "ascending" ? -1 : 1);
      const url = new URL(location);
      url.searchParams.set("sort", order);
      history.replaceState(null, "", url);
      sort(order);
    });
  });

  const saved = Number(new URL(location).searchParams.get("sort"));
  if (headers[Math.abs(saved) - 1]) sort(saved);
}

const linked = location.hash && document.getElementById(location.hash.slice(1));
if (linked?.tagName === "DETAILS") linked.open = true;
