// Numbers, times and errors as people read them.

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "full" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {Intl.DateTimeFormat} format */
const dates = (format) => (/** @type {string | number} */ time) =>
  Number.isNaN(new Date(time).getTime()) ? String(time) : format.format(new Date(time));

export const timeOfDay = dates(TIME);
export const day = dates(DAY);
export const moment = dates(MOMENT);

/**
 * @param {number} count
 * @param {string} noun One whose plural adds an "s".
 */
export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} words */
export const capitalised = (words) => words.charAt(0).toUpperCase() + words.slice(1);

/** @param {unknown} error */
export const causeOf = (error) => capitalised(error instanceof Error ? error.message : String(error));

/** @param {...(string | false | null | undefined)} parts */
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

/** @param {string} name In camel, snake or kebab case. */
export const spaced = (name) => name.replace(/[-_]|(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
