// What every exported page does as it opens. See ../page.py.

/**
 * Returns the data that is compressed into the page.
 * @returns {Promise<any>}
 */
export function unpackPageData() {
  const packed = atob(document.getElementById("px-data")?.textContent ?? "");
  const bytes = Uint8Array.from(packed, (character) => character.charCodeAt(0));
  return new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")),
  ).json();
}

/** Makes the page light or dark as the browser prefers, now and whenever that changes. */
export function followColourScheme() {
  const darkModeQuery = matchMedia("(prefers-color-scheme: dark)");
  const follow = () =>
    document.body.setAttribute("data-jp-theme-light", `${!darkModeQuery.matches}`);
  darkModeQuery.addEventListener("change", follow);
  follow();
}
