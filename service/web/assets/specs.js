// Takes a spec apart, for the form and for the lines to copy.

const FAMILIES = new Map([
  ["problem", "problems"],
  ["optimizer", "optimizers"],
  ["search", "searches"],
  ["constraint", "constraints"],
]);

const GROUPS = ["hyperparameters", "scale"];

/** A spec's values, each with its dotted path. */
export const flattened = (spec) =>
  Object.entries(spec).flatMap(([key, value]) =>
    FAMILIES.has(key) || GROUPS.includes(key)
      ? Object.entries(value).map(([inner, each]) => [`${key}.${inner}`, each])
      : [[key, value]],
  );

const kept = (object, wanted) => Object.fromEntries(Object.entries(object).filter(wanted));

const withoutNulls = (object) => kept(object, ([, value]) => value !== null);

/** A stored spec without what is unset, and without the settings that are at their defaults. */
export function withoutDefaults(stored, catalog) {
  const spec = withoutNulls(stored);
  const lean = (part, family) => {
    const { settings } = catalog[family].find(({ name }) => name === part.name) ?? {};
    const usual = (key) => JSON.stringify(settings?.[key]?.default);
    return kept(part, ([key, value]) => JSON.stringify(value) !== usual(key));
  };
  for (const [key, family] of FAMILIES) spec[key] &&= lean(spec[key], family);
  for (const key of GROUPS) spec[key] &&= withoutNulls(spec[key]);
  const { space } = spec.hyperparameters ?? {};
  if (space) {
    const ranges = Object.entries(space).map(([name, range]) => [name, withoutNulls(range)]);
    spec.hyperparameters.space = Object.fromEntries(ranges);
  }
  spec.optimizers &&= spec.optimizers.map((each) => lean(each, "optimizers"));
  return spec;
}
