// Takes a spec apart, for the form and for the lines to copy.

const FAMILIES = new Map([
  ["problem", "problems"],
  ["optimizer", "optimizers"],
  ["search", "searches"],
  ["constraint", "constraints"],
]);

/** A spec's values, each with its dotted path. */
export const flattened = (spec) =>
  Object.entries(spec).flatMap(([key, value]) =>
    FAMILIES.has(key)
      ? Object.entries(value).map(([inner, each]) => [`${key}.${inner}`, each])
      : [[key, value]],
  );

const kept = (object, wanted) => Object.fromEntries(Object.entries(object).filter(wanted));

/** A stored spec without what is unset, and without the settings that are at their defaults. */
export function withoutDefaults(stored, catalog) {
  const spec = kept(stored, ([, value]) => value !== null);
  const lean = (part, family) => {
    const { settings } = catalog[family].find(({ name }) => name === part.name) ?? {};
    const usual = (key) => JSON.stringify(settings?.[key]?.default);
    return kept(part, ([key, value]) => JSON.stringify(value) !== usual(key));
  };
  for (const [key, family] of FAMILIES) spec[key] &&= lean(spec[key], family);
  spec.optimizers &&= spec.optimizers.map((each) => lean(each, "optimizers"));
  return spec;
}
