// Light, dark, and plugins' themes. A theme can only give values to the tokens named here.

import { get } from "page/api/client.js";
import { select } from "page/ui/controls.js";
import { fill } from "page/ui/dom.js";
import { toastFailure } from "page/ui/toast.js";

/** @import { Theme } from "page/api/types.js" */

const CHOICE_KEY = "plugpen.theme";
const COLOURS = "canvas paper panel hairline hairlineStrong ink inkSoft accent onAccent success amberInk danger onDanger";
/** @type {[string, string][]} */
const BUILT_IN = [
  ["system", "System theme"],
  ["light", "Light theme"],
  ["dark", "Dark theme"],
];
const root = document.documentElement;

/** @param {Theme} theme */
const idOf = (theme) => `${theme.pluginId}/${theme.id}`;

/** @param {Theme} theme */
function setTokens({ variants, base }) {
  const { colors = {}, fonts = {}, shape = {} } = variants[base] ?? {};
  /** @type {(name: string, property: string, value: unknown) => void} */
  const set = (name, property, value) => {
    const token = `--${name.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
    if (typeof value === "string" && CSS.supports(property, value)) root.style.setProperty(token, value);
  };
  for (const name of COLOURS.split(" ")) set(name, "color", colors[name]);
  for (const name of ["sans", "mono"]) set(name, "font-family", fonts[name]);
  if (typeof shape.radius === "number") set("radius", "border-radius", `${Math.min(shape.radius, 20)}px`);
}

/**
 * @param {string} choice
 * @param {Theme[]} themes
 */
function apply(choice, themes) {
  const theme = themes.find((candidate) => idOf(candidate) === choice);
  root.removeAttribute("style");
  root.dataset.scheme = theme?.base ?? choice;
  if (theme) setTokens(theme);
  dispatchEvent(new Event("themechange"));
}

/** @param {string} [choice] */
function remembered(choice) {
  try {
    if (choice) localStorage.setItem(CHOICE_KEY, choice);
    return localStorage.getItem(CHOICE_KEY) ?? "system";
  } catch {
    return choice ?? "system";
  }
}

export function currentScheme() {
  const { scheme } = root.dataset;
  if (scheme === "light" || scheme === "dark") return scheme;
  return matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
}

export function themePicker() {
  /** @type {Theme[]} */
  let themes = [];
  let choice = remembered();
  const picker = select(BUILT_IN, choice, { "aria-label": "Theme" });
  picker.addEventListener("change", () => apply((choice = remembered(picker.value)), themes));
  async function load() {
    ({ themes } = await get("/themes"));
    const added = themes.map((theme) => /** @type {[string, string]} */ ([idOf(theme), `${theme.label} (${theme.pluginId})`]));
    fill(picker, Array.from(select([...BUILT_IN, ...added], choice).options));
    picker.selectedIndex = Math.max(0, Array.from(picker.options).findIndex(({ value }) => value === choice));
    apply(choice, themes);
  }
  addEventListener("pluginschange", () => load().catch(toastFailure));
  apply(choice, themes);
  load().catch(toastFailure);
  return picker;
}
