// The key that lets this browser change things. Its cookie goes to every port of the host, and so
// only lets it read; what is stored here belongs to this port alone.

const NAME = "Halfstep-Key";

export const keepKey = (key) => localStorage.setItem(NAME, key);

export const keyHeader = () => ({ [NAME]: localStorage.getItem(NAME) ?? "" });

/** Take the key out of the address, where a sign-in link leaves it. */
export function takeKeyFromAddress() {
  const [, key] = location.hash.match(/^#key=([\w.]+)$/) ?? [];
  if (!key) return;
  keepKey(key);
  history.replaceState(null, "", "/");
}
