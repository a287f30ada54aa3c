/** Something that the author can mend. Its message names the cause and the fix, so it needs no stack. */
export class Problem extends Error {}
